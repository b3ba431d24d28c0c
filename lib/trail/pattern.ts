import { GLOBAL_SERVICES } from '../aws/partition.js';
import { NOISIEST_CALLS } from './noise.js';

/** A rule that writes must pass through to be heard. */
export interface WriteRule {
  name: string;
  scope: 'all' | 'global';
  /** Absent for the default bus, and for the responder's own region. */
  bus?: string;
  region?: string;
}

/** The id that the stack gives each rule's one target. */
export const TARGET_ID = 'Target0';

/**
 * EventBridge's pattern for management writes. It never looks at request parameters, which can be dropped, or at the
 * actor, since `anything-but` would also drop records that lack the field.
 */
export function writePattern(scope: WriteRule['scope']): object {
  return {
    // Only AWS can send a source that starts with `aws.`.
    source: [{ prefix: 'aws.' }],
    'detail-type': ['AWS API Call via CloudTrail'],
    detail: {
      eventCategory: ['Management', { exists: false }],
      readOnly: [false, { exists: false }],
      errorCode: [{ exists: false }],
      eventName: [{ 'anything-but': NOISIEST_CALLS }],
      ...(scope === 'global' ? { eventSource: GLOBAL_SERVICES.map((service) => `${service}.amazonaws.com`) } : {}),
    },
  };
}
