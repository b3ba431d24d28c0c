import type { Kinesis } from '@aws-sdk/client-kinesis';
import { api } from '../api.js';

type Service = new (config: object) => Kinesis;

/**
 * Kinesis's client speaks HTTP/2 for the sake of its streaming calls, and that handler ignores the timeouts that every
 * other client is given. This one takes the ordinary handler, built from the same settings.
 */
async function overHttp1(): Promise<Service> {
  const [{ Kinesis }, { STSClient }] = await Promise.all([
    import('@aws-sdk/client-kinesis'),
    import('@aws-sdk/client-sts'),
  ]);
  return class extends Kinesis {
    constructor(config: object) {
      super({ ...config, requestHandler: new STSClient(config).config.requestHandler });
    }
  };
}

// Clients are cached by their class, so it is made once.
let service: Promise<Service> | undefined;

export const kinesis = api(() => {
  service ??= overHttp1();
  return service;
});
