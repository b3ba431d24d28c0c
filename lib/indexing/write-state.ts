import { addTo, groupBy } from '../lists.js';
import type { Entry } from '../state/entry.js';
import type { Row } from '../store/codec.js';
import { nameKey, splitKey } from '../store/keys.js';
import type { Table } from '../store/table.js';
import type { Claim } from './claims.js';
import { contributionOf } from './contributions.js';
import { HISTORY, type Intent, intentKey, type Revision, reviseIntent } from './intent.js';
import { forChangedRows } from './manifest.js';
import { type IndexedListing, reviseListings } from './names.js';

function rowsOf(
  entries: readonly Entry[],
  { state, digest, ownerTag, withValues }: Revision,
): { claims: Map<string, Claim[]>; listings: Map<string, IndexedListing[]> } {
  const rows = { claims: new Map<string, Claim[]>(), listings: new Map<string, IndexedListing[]>() };
  for (const entry of entries) {
    const { listing, terms, claims } = contributionOf(state, entry, ownerTag, withValues);
    const indexed = { ...listing, digest: digest(entry.attributes), changedAt: 0 };
    for (const term of terms) addTo(rows.listings, nameKey(term), indexed);
    for (const claim of claims) addTo(rows.claims, intentKey(claim), claim);
  }
  return rows;
}

/** A row that holds only history goes once that is stale. */
function rowOf<T>(value: T | undefined, isCurrent: boolean, now: number): Row<T> | undefined {
  return value === undefined ? undefined : { value, expiresAt: isCurrent ? undefined : now + HISTORY };
}

/**
 * Makes the index hold exactly these entries for a state. `announce` gets the keys of the changed rows once they are
 * all written, with the state's listings in them, and gets them again after a crash. It takes and gives the manifest's receipt.
 */
export function writeState(
  table: Table,
  entries: readonly Entry[],
  revision: Revision,
  receipt: string | undefined,
  announce: (changed: string[], listings: IndexedListing[]) => Promise<void>,
): Promise<string | undefined> {
  const { state, digest, now } = revision;
  const { claims, listings } = rowsOf(entries, revision);
  return forChangedRows(table, { state, rows: [...claims, ...listings], digest, receipt }, async (changed) => {
    const byPrefix = groupBy(changed, (key) => splitKey(key)[0]);
    const own: IndexedListing[] = [];
    // Intent first, so that a write is never led to a resource that is not there yet.
    await table.rewrite<Intent>(byPrefix.get('intent') ?? [], (key, before) => {
      const intent = reviseIntent(before, claims.get(key) ?? [], revision);
      return rowOf(intent, intent?.claims.length !== 0, now);
    });
    await table.rewrite<IndexedListing[]>(byPrefix.get('name') ?? [], (key, before = []) => {
      const after = reviseListings(before, listings.get(key) ?? [], revision);
      for (const listing of after) if (listing.state === state) own.push(listing);
      return rowOf(
        after.length > 0 ? after : undefined,
        after.some(({ left }) => !left),
        now,
      );
    });
    await announce(changed, own);
  });
}
