import type { Listing } from '../attribution/listing.js';
import { unique, uniqueBy } from '../lists.js';
import { mayShare } from '../state/entry.js';
import { HISTORY, MOVE_WAIT, type Revision } from './intent.js';

export interface IndexedListing extends Listing {
  /** A keyed digest of all its attributes. A change in it is what explains an apply's write. */
  digest: string;
  changedAt: number;
  /** Set once its state no longer holds it. */
  left?: true;
}

function identityOf({ type, id, address, account, region }: Listing): string {
  return [type, id || address, account, region].join(' ');
}

/** Puts one state's listings under a term in place of its earlier ones. */
export function reviseListings(
  stored: IndexedListing[],
  incoming: IndexedListing[],
  { state, now, backlog }: Revision,
): IndexedListing[] {
  const earlier = new Map(stored.map((listing) => [identityOf(listing), listing]));
  const own = incoming.map((listing) => {
    const before = earlier.get(identityOf(listing));
    const changedAt = before?.digest === listing.digest && !before.left ? before.changedAt : backlog ? 0 : now;
    return { ...listing, changedAt };
  });
  const current = [...stored.filter((listing) => listing.state !== state && !listing.left), ...own];
  const present = new Set(current.map(identityOf));
  const gone = stored
    .filter((listing) => !present.has(identityOf(listing)))
    .map((listing): IndexedListing => (listing.left ? listing : { ...listing, left: true, changedAt: now }))
    .filter(({ changedAt }) => now - changedAt < HISTORY);
  return [...current, ...gone];
}

export type Identity = Pick<Listing, 'type' | 'id' | 'account' | 'region'>;

/** The states that hold an entry now, by the listings of one row. */
export function holdersOf(entry: Identity, listings: readonly IndexedListing[]): string[] {
  const same = listings.filter((one) => one.type === entry.type && one.id === entry.id && mayShare(one, entry));
  return unique(same.flatMap(({ state, left }) => (left ? [] : state)));
}

/** The listings that a write can be matched with. One that has just left may only be moving. */
export function matchable(listings: readonly IndexedListing[], now: number): IndexedListing[] {
  const live = listings.filter(({ left, changedAt }) => !left || now - changedAt < MOVE_WAIT);
  return uniqueBy(live, ({ state, address, id }) => `${state} ${address} ${id}`);
}
