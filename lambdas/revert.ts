import { ChangeMessageVisibilityCommand, SQSClient } from '@aws-sdk/client-sqs';
import { SETTINGS_FILE } from '../lib/config/runtime.js';
import { parseConfig } from '../lib/config/schema.js';
import { DriftError } from '../lib/errors.js';
import { newDiscovery } from '../lib/locks/discovery.js';
import type { RevertContext } from '../lib/revert/context.js';
import { busyDelay, handleRevertMessage } from '../lib/revert/messages.js';
import { digestLoader } from '../lib/store/digest-key.js';
import { enqueuer } from '../lib/store/queue.js';
import { MINUTE } from '../lib/time.js';
import { batchHandler } from './batch.js';
import { loadRulebook, loadSettings } from './bundled.js';
import { policies } from './policies.js';
import { aws, count, logger, storeFor, table, variable } from './runtime.js';
import { reachAs, watched } from './watched.js';

const context: RevertContext = {
  ...storeFor('revert'),
  aws,
  account: variable('ACCOUNT'),
  watched,
  reach: reachAs('Revert', 'revert'),
  config: parseConfig(loadSettings<'revert'>().config, SETTINGS_FILE),
  rulebook: loadRulebook(),
  policies,
  states: new Map(),
  discovery: newDiscovery(),
  digest: digestLoader(aws, table),
  enqueue: enqueuer(aws, variable('RESPOND_QUEUE')),
};

async function retrySoon(ReceiptHandle: string, receives: number): Promise<void> {
  const VisibilityTimeout = busyDelay(receives, context.leaseDuration);
  const input = { QueueUrl: variable('REVERT_QUEUE'), ReceiptHandle, VisibilityTimeout };
  await aws.client(SQSClient).send(new ChangeMessageVisibilityCommand(input));
}

export const handler = batchHandler(2 * MINUTE, async ({ messageId: id, body, attributes, receiptHandle }) => {
  const progress = await handleRevertMessage(context, { id, body, senderId: attributes.SenderId }).catch(
    async (error: unknown) => {
      if (error instanceof DriftError && error.code === 'busy')
        await retrySoon(receiptHandle, Number(attributes.ApproximateReceiveCount));
      throw error;
    },
  );
  logger.info('revert', { ...progress, sender: attributes.SenderId });
  count('Reverts', progress.outcome === 'reverted' ? 1 : 0);
  count('RevertsFailed', progress.outcome === 'failed' ? 1 : 0);
  count('RevertsRefused', progress.outcome === 'refused' ? 1 : 0);
});
