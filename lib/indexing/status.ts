import type { StateLocation } from '../config/schema.js';
import type { SeenLock } from '../locks/lock.js';
import type { FailedCheck } from '../state/checks.js';

/** What the respond function needs to know of the index as a whole. There is no such row until every state is indexed. */
export interface IndexStatus {
  /** When the last complete poll began. Every state that S3 had by then is indexed. */
  polledAt: number;
  /** When a state last changed. */
  changedAt: number;
  /** Those that that poll found, and those that have just ended. Absent until the first poll after an upgrade. */
  locks?: SeenLock[];
  /** The tables of the responder's own account that watched states lock in. */
  lockTables?: string[];
  /** How many states or locations cannot be read. */
  unreadable: number;
  /** Those whose deployments are calls to AWS, each with its account and region. */
  locations?: StateLocation[];
}

/** The version of one state that the index has dealt with. */
export interface StateVersion {
  etag: string;
  readAt: number;
  /** Set if that version could not be used, so the index still holds an earlier one. */
  problem?: string;
  failedChecks?: FailedCheck[];
}
