import middy from '@middy/core';
import sqsPartialBatchFailure from '@middy/sqs-partial-batch-failure';
import type { Context, SQSEvent, SQSRecord } from 'aws-lambda';
import pLimit from 'p-limit';
import type { RespondContext } from '../lib/drift/context.js';
import { handleMessage } from '../lib/drift/messages.js';
import { DriftError, messageOf } from '../lib/errors.js';
import { digestLoader } from '../lib/store/digest-key.js';
import { enqueuer } from '../lib/store/queue.js';
import { SECOND } from '../lib/time.js';
import { aws, count, logger, observability, storeFor, table, variable } from './runtime.js';

/** Being stopped mid-message would hold its lease, and repeat the whole batch. */
const TIME_TO_START = 30 * SECOND;

const listed = (text: string): string[] => text.split(' ').filter(Boolean);

const context: RespondContext = {
  ...storeFor('respond'),
  aws,
  account: variable('ACCOUNT'),
  region: variable('AWS_REGION'),
  deployers: listed(variable('DEPLOYERS')),
  ownNames: [...listed(variable('OWN_NAMES')), variable('STACK'), variable('AWS_LAMBDA_FUNCTION_NAME')],
  digest: digestLoader(aws, table),
  enqueue: enqueuer(aws, variable('INDEX_QUEUE')),
};

async function handleRecord({ body, messageId }: SQSRecord, lambda: Context): Promise<void> {
  try {
    if (lambda.getRemainingTimeInMillis() < TIME_TO_START)
      throw new DriftError('busy', 'time ran short; the message will be tried again');
    const { outcome, concerns, write } = await handleMessage(context, body);
    const { eventId, eventName, actor } = write ?? {};
    logger.info(write ? 'decision' : 'task', {
      outcome,
      concerns,
      eventId,
      eventName,
      actor: actor?.name,
      origin: actor?.origin,
    });
    count('Writes', write ? 1 : 0);
    if (outcome === 'unchecked') count('Unchecked');
  } catch (error) {
    // Never the body, which holds request parameters.
    logger.error('message failed', {
      messageId,
      reason: messageOf(error),
      stack: error instanceof DriftError ? undefined : (error as Error).stack,
    });
    count('FailedMessages');
    throw error;
  }
}

export const handler = middy<SQSEvent>()
  .use(observability())
  .use(sqsPartialBatchFailure({ logger: () => undefined }))
  .handler((event: SQSEvent, lambda: Context) => {
    // One at a time: a batch is often one apply's writes to one resource, which would only wait for each other.
    const inTurn = pLimit(1);
    return Promise.allSettled(event.Records.map((record) => inTurn(() => handleRecord(record, lambda))));
  });
