import { createServer, request as forward } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { type Call, callOf } from './calls.js';
import { listen } from './emulator.js';

export interface Fault {
  /** The IAM action to fail. */
  action: string;
  code: string;
  status: number;
  /** Only for resources whose ARN holds this. */
  resource?: string;
}

/** Stands between the product and the emulator, to record its calls and to fail some. */
export interface RecordingProxy {
  endpoint: string;
  calls: Call[];
  faults: Fault[];
  stop(): void;
}

function errorBody({ action, code }: Fault, isJson: boolean): string {
  if (isJson) return JSON.stringify({ __type: code, message: code });
  const error = `<Error><Code>${code}</Code><Message>${code}</Message></Error>`;
  if (action.startsWith('s3:')) return error;
  return action.startsWith('ec2:')
    ? `<Response><Errors>${error}</Errors></Response>`
    : `<ErrorResponse>${error}</ErrorResponse>`;
}

export async function startProxy(target: string): Promise<RecordingProxy> {
  const calls: Call[] = [];
  const faults: Fault[] = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const call = callOf(request, body.toString());
    calls.push(call);
    const fault = faults.find(
      ({ action, resource = '' }) => action === call.action && call.resources.join().includes(resource),
    );
    if (fault) return response.writeHead(fault.status).end(errorBody(fault, 'x-amz-target' in request.headers));
    const { port, host } = new URL(target);
    const onward = forward(
      {
        host: '127.0.0.1',
        port,
        method: request.method,
        path: request.url,
        headers: { ...request.headers, host },
        agent: false,
      },
      (answer) => answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    return onward.on('error', () => response.destroy()).end(body);
  });
  const endpoint = await listen(server);
  return { endpoint, calls, faults, stop: () => server.close().closeAllConnections() };
}
