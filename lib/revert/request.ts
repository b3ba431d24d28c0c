import type { Aws } from '../aws/clients.js';

/** How the respond function reaches the revert function. */
export interface Reverter {
  /** The ARN of its role, by which its own writes are known. */
  role: string;
  /** Asks it to look at the resource whose watch has this key. */
  request(key: string): Promise<void>;
}

export function reverterAt(aws: Aws, TopicArn: string, role: string): Reverter {
  return {
    role,
    async request(key) {
      const { SNSClient, PublishCommand } = await import('@aws-sdk/client-sns');
      await aws.client(SNSClient).send(new PublishCommand({ TopicArn, Message: JSON.stringify({ key }) }));
    },
  };
}
