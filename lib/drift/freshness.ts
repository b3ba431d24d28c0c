import { describeFailure } from '../aws/failure.js';
import { listObjects, parseS3Uri } from '../aws/s3-objects.js';
import type { Intent } from '../indexing/intent.js';
import type { StateVersion } from '../indexing/status.js';
import { canonical } from '../json.js';
import { unique } from '../lists.js';
import { LOCK_SUFFIX } from '../state/bucket.js';
import { rowKey } from '../store/keys.js';
import type { RespondContext } from './context.js';

export interface Freshness {
  /** The index is behind S3, so the comparison cannot be trusted. */
  stale: boolean;
  /** One of the states is locked or changing. */
  applying: boolean;
  /** Doubts that an alert should mention. */
  notes: string[];
}

export const IN_STEP: Readonly<Freshness> = { stale: false, applying: false, notes: [] };

/**
 * Whether `intent` is what the states in S3 say now. A listing shows a state's ETag and its lock, with no right to read
 * it. A long apply changes its state all the time, so a version read since `askedAt` is recent enough.
 */
export async function freshnessOf(
  { aws, table }: RespondContext,
  key: string,
  intent: Intent,
  states: readonly string[],
  askedAt?: number,
): Promise<Freshness> {
  const freshness: Freshness = structuredClone(IN_STEP);
  const names = unique(states);
  const listings = await Promise.allSettled(names.map((name) => listObjects(aws, parseS3Uri(name))));
  const versions = await table.getMany<StateVersion>(names.map((name) => rowKey('state', name)));
  for (const [n, name] of names.entries()) {
    const listing = listings[n];
    if (listing?.status !== 'fulfilled') {
      freshness.notes.push(
        `${name} may have changed since it was indexed: ${describeFailure(listing?.reason, 's3:ListBucket').reason}.`,
      );
      continue;
    }
    const path = parseS3Uri(name).key;
    const version = versions.get(rowKey('state', name));
    const behind = listing.value.find((object) => object.key === path)?.etag !== version?.etag;
    freshness.stale ||= behind && (version?.readAt ?? 0) < (askedAt ?? Number.POSITIVE_INFINITY);
    freshness.applying ||= behind || listing.value.some((object) => object.key === path + LOCK_SUFFIX);
    if (version?.problem)
      freshness.notes.push(`${name} cannot be read (${version.problem}), so its last readable version was used.`);
  }
  // The index may have caught up after `intent` was read.
  freshness.stale ||= canonical(await table.get(key)) !== canonical(intent);
  return freshness;
}
