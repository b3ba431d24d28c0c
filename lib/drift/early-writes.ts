import { termOf } from '../attribution/identifiers.js';
import { hash } from '../digest.js';
import type { Claim } from '../indexing/claims.js';
import type { Resource } from '../kinds/kind.js';
import { unique, uniqueBy } from '../lists.js';
import { mayShare } from '../state/entry.js';
import { rowKey } from '../store/keys.js';
import { type Guarded, type Store, update } from '../store/update.js';
import { KEEP_WRITES } from './trigger.js';
import type { HeardWrite } from './watch.js';

const MAX_WRITES = 20;

function keyOf(kind: string, identifier: string): string {
  return rowKey('early', kind, hash(termOf(identifier)));
}

/** Keeps a person's write to something that no entry holds. Its state may be on its way, or on its way back. */
export async function keepEarly(
  store: Store,
  kind: string,
  targets: readonly string[],
  heard: HeardWrite,
): Promise<void> {
  for (const key of unique(targets.map((target) => keyOf(kind, target))))
    await update<HeardWrite[], void>(store, key, async (stored = []) => ({
      value: uniqueBy([...stored, heard], ({ write }) => write.eventId).slice(-MAX_WRITES),
      expiresAt: store.clock() + KEEP_WRITES,
      result: undefined,
    }));
}

/** The writes that were heard while no entry held the resource. */
export async function earlyWrites(
  { table, clock }: Store,
  resource: Resource,
  claims: readonly Claim[],
): Promise<HeardWrite[]> {
  const identifiers = [resource.id, ...claims.flatMap(({ name }) => name ?? [])];
  const rows = await table.getMany<Guarded<HeardWrite[]>>(identifiers.map((one) => keyOf(resource.kind, one)));
  return [...rows.values()]
    .flatMap(({ content = [] }) => content)
    .filter(({ write, heardAt }) => mayShare(write, resource) && clock() - heardAt < KEEP_WRITES);
}
