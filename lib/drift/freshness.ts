import { describeFailure } from '../aws/failure.js';
import type { Intent } from '../indexing/intent.js';
import type { StateVersion } from '../indexing/status.js';
import { canonical } from '../json.js';
import { unique } from '../lists.js';
import type { Lock } from '../locks/lock.js';
import { sourceOf } from '../sources/registry.js';
import { rowKey } from '../store/keys.js';
import type { RespondContext } from './context.js';

export interface Freshness {
  /** The index is behind a state, so the comparison cannot be trusted. */
  stale: boolean;
  /** One of the states has a version that is not indexed yet. */
  changing: boolean;
  /** Those that a glance shows, so not those in tables. */
  locks: Lock[];
  /** Doubts that an alert should mention. */
  notes: string[];
}

export const IN_STEP: Readonly<Freshness> = { stale: false, changing: false, locks: [], notes: [] };

/**
 * Whether `intent` is what the states say now. A glance shows a state's version and its lock, with no right to read
 * it. A long apply changes its state all the time, so a version read since `askedAt` is recent enough.
 */
export async function freshnessOf(
  context: RespondContext,
  key: string,
  intent: Intent,
  states: readonly string[],
  askedAt?: number,
): Promise<Freshness> {
  const { table } = context;
  const freshness: Freshness = structuredClone(IN_STEP);
  const names = unique(states);
  const glances = await Promise.allSettled(names.map((name) => sourceOf(name).glance(context, name)));
  const versions = await table.getMany<StateVersion>(names.map((name) => rowKey('state', name)));
  for (const [n, name] of names.entries()) {
    const glance = glances[n];
    if (glance?.status !== 'fulfilled') {
      freshness.notes.push(
        `${name} may have changed since it was indexed: ${describeFailure(glance?.reason, sourceOf(name).listAction).reason}.`,
      );
      continue;
    }
    const version = versions.get(rowKey('state', name));
    const behind = glance.value.isNewerThan(version?.etag);
    freshness.stale ||= behind && (version?.readAt ?? 0) < (askedAt ?? Number.POSITIVE_INFINITY);
    freshness.changing ||= behind;
    if (glance.value.lock) freshness.locks.push(glance.value.lock);
    if (version?.problem)
      freshness.notes.push(`${name} cannot be read (${version.problem}), so its last readable version was used.`);
  }
  // The index may have caught up after `intent` was read.
  freshness.stale ||= canonical(await table.get(key)) !== canonical(intent);
  return freshness;
}
