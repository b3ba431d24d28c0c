import { listingOf, termsOf } from '../attribution/listing.js';
import { hash } from '../digest.js';
import { canonical } from '../json.js';
import { groupBy, unique } from '../lists.js';
import type { Entry, State } from '../state/entry.js';
import { type Holdings, keysOf, mainKeyOf } from '../state/holdings.js';
import { type Pedigree, pedigreeOf, shareLineage } from '../state/lineage.js';
import { nameKey, rowKey } from '../store/keys.js';
import type { StoredPedigree } from './catalog.js';
import type { Pass } from './index-object.js';
import { holdersOf, type IndexedListing } from './names.js';

const SAMPLE_SIZE = 5;
const MAX_LOOKED_UP = 200;
/** Hundreds of states may have imported one resource. */
const MAX_STRANGERS = 20;

/** A state that has just been read, among the others. */
export interface Family {
  self: Pedigree;
  /** What the catalog is to keep of it. */
  stored: StoredPedigree;
  /** The states that it may have resources in common with. */
  relatives: Pedigree[];
}

/** Holdings have a row of their own, because the catalog is written at every poll. */
export function holdingsKey(state: string): string {
  return rowKey('holdings', state);
}

function fingerprintOf(holdings: Holdings): string {
  return hash(canonical({ ...holdings })).slice(0, 8);
}

/** Each state in the index once for each of these entries that it holds. */
async function holdersInIndex({ context }: Pass, entries: readonly Entry[]): Promise<string[]> {
  const listings = entries.map((entry) => listingOf('', entry));
  const wanted = listings.map((listing) => ({ listing, key: nameKey(termsOf(listing)[0] ?? '') }));
  const rows = await context.table.getMany<IndexedListing[]>(unique(wanted.map(({ key }) => key)));
  return wanted.flatMap(({ listing, key }) => holdersOf(listing, rows.get(key) ?? []));
}

/** Samples find a state of which this one holds much, even a copy. The index finds one that holds any of what it has gained. */
async function relativesOf(pass: Pass, { name, holdings }: Pedigree, gained: readonly Entry[]): Promise<Pedigree[]> {
  const { objects, overlaps = [] } = pass.catalog;
  const keys = new Set(keysOf(holdings));
  const hits = await holdersInIndex(pass, gained);
  const known = overlaps.flatMap(({ states }) => (states.includes(name) ? states : []));
  for (const [other, { pedigree, copyOf }] of Object.entries(objects)) {
    if (copyOf === name || objects[name]?.copyOf === other) known.push(other);
    for (const key of pedigree?.sample ?? []) if (keys.has(key)) hits.push(other);
  }
  const strangers = [...groupBy(hits, String).values()].sort((a, b) => b.length - a.length).slice(0, MAX_STRANGERS);
  const names = unique([...known, ...strangers.map(([other]) => other)]).filter((other) => other !== name);
  const rows = await pass.context.table.getMany<Holdings>(names.map(holdingsKey));
  return names.flatMap((other) => {
    const [pedigree, theirs] = [objects[other]?.pedigree, rows.get(holdingsKey(other))];
    return pedigree?.held && theirs ? { ...pedigree, holdings: theirs } : [];
  });
}

/** Records what a state holds, and finds the others that hold any of the same. */
export async function familyOf(pass: Pass, state: State): Promise<Family> {
  const { table } = pass.context;
  const { pedigree: before, backlog } = pass.catalog.objects[state.name] ?? {};
  const { holdings, ...read } = pedigreeOf(state);
  // Putting an object back, or encrypting it anew, does not make the state in it any newer.
  const same = [before, pass.catalog.losses?.[state.name]].find(
    (known) => known && shareLineage(known, read) && known.serial === read.serial,
  );
  const age = same
    ? { writtenAt: same.writtenAt ?? read.writtenAt, seenAt: same.seenAt }
    : { seenAt: backlog ? undefined : pass.polledAt };
  const held = fingerprintOf(holdings);
  const mains = Object.keys(holdings.mains).sort();
  const sample = (mains.length > 0 ? mains : holdings.others).slice(0, SAMPLE_SIZE);
  const self = { ...read, ...age, holdings };
  const stored = { ...read, ...age, sample, held };
  if (sample.length === 0 && !before) return { self, stored, relatives: [] };

  const row = await table.get<Holdings>(holdingsKey(state.name));
  const recorded = row && fingerprintOf(row);
  if (recorded !== held) await table.put(holdingsKey(state.name), { value: holdings });
  // After a crash the row is ahead of the catalog, and cannot show what is new.
  const earlier = (recorded === before?.held && row?.mains) || {};
  const fresh = new Set(mains.filter((key) => !(key in earlier)).slice(0, MAX_LOOKED_UP));
  const gained = fresh.size > 0 ? state.entries.filter((entry) => fresh.has(mainKeyOf(entry) ?? '')) : [];
  return { self, stored, relatives: await relativesOf(pass, self, gained) };
}
