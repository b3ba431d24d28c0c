import type { EventPattern } from 'aws-cdk-lib/aws-events';
import { GLOBAL_SERVICES } from '../aws/partition.js';
import { parseS3Uri } from '../aws/s3-objects.js';
import type { StateLocation } from '../config/schema.js';
import { DriftError } from '../errors.js';
import { batches, unique } from '../lists.js';
import { NOISIEST_CALLS } from '../trail/noise.js';

/** EventBridge's default quota. Its API model allows twice this, so no validation catches it. */
const MAX_PATTERN_LENGTH = 2048;
/** Bucket names have up to 63 characters. */
const BUCKETS_PER_RULE = 25;

function checked(pattern: EventPattern): EventPattern {
  const { length } = JSON.stringify(pattern);
  if (length > MAX_PATTERN_LENGTH)
    throw new DriftError(
      'bad-config',
      `an event pattern has ${length} characters, and EventBridge takes ${MAX_PATTERN_LENGTH}`,
    );
  return pattern;
}

/**
 * Management writes. It never looks at request parameters, which can be dropped, or at the actor, since `anything-but`
 * would also drop records that lack the field.
 */
export function writePattern(scope: 'all' | 'global'): EventPattern {
  return checked({
    // Only AWS can send a source that starts with `aws.`. The cast is for CDK's type, which has no matchers.
    source: [{ prefix: 'aws.' } as unknown as string],
    detailType: ['AWS API Call via CloudTrail'],
    detail: {
      eventCategory: ['Management', { exists: false }],
      readOnly: [false, { exists: false }],
      errorCode: [{ exists: false }],
      eventName: [{ 'anything-but': NOISIEST_CALLS }],
      ...(scope === 'global' ? { eventSource: GLOBAL_SERVICES.map((service) => `${service}.amazonaws.com`) } : {}),
    },
  });
}

/** By bucket only, because it is not documented whether these events URL-encode their keys. */
export function stateChangePatterns(states: readonly StateLocation[]): EventPattern[] {
  const buckets = unique(states.map(({ url }) => parseS3Uri(url).bucket));
  return batches(buckets, BUCKETS_PER_RULE).map((name) =>
    checked({ source: ['aws.s3'], detailType: ['Object Created', 'Object Deleted'], detail: { bucket: { name } } }),
  );
}

/** This starts the first indexing with no custom resource, which could fail a deployment. */
export function deploymentPattern(stackId: string): EventPattern {
  return {
    source: ['aws.cloudformation'],
    detailType: ['CloudFormation Stack Status Change'],
    detail: { 'stack-id': [stackId], 'status-details': { status: ['CREATE_COMPLETE', 'UPDATE_COMPLETE'] } },
  };
}
