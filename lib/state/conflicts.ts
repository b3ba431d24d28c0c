import { addTo, unique } from '../lists.js';
import type { Problem, State } from './entry.js';
import { commonTo } from './holdings.js';
import { conflictMessage, overlapMessage, type Pedigree, pedigreeOf, shareLineage, supersededBy } from './lineage.js';

export interface Conflicts {
  /** Copies of other states. They are readable, but are not intent. */
  copies: (Problem & { copy: State })[];
  /** States that share main entries with another, and are intent all the same. */
  overlaps: Problem[];
}

/** Gives the states that share a lineage or a main entry with one, so that not every pair is compared. */
function neighboursAmong(pedigrees: readonly Pedigree[]): (state: Pedigree) => Pedigree[] {
  const marksOf = ({ lineage, holdings }: Pedigree): string[] => [
    ...(lineage === undefined ? [] : [lineage]),
    ...Object.keys(holdings.mains),
  ];
  const byMark = new Map<string, Pedigree[]>();
  for (const state of pedigrees) for (const mark of marksOf(state)) addTo(byMark, mark, state);
  return (state) => unique(marksOf(state).flatMap((mark) => byMark.get(mark) ?? [])).filter((one) => one !== state);
}

export function conflictsAmong(states: readonly State[]): Conflicts {
  const pedigrees = states.length > 1 ? states.map(pedigreeOf) : [];
  const neighbours = neighboursAmong(pedigrees);
  const winners = new Map<string, Pedigree>();
  const inUse = (some: Pedigree[]): Pedigree[] => some.filter(({ name }) => !winners.has(name));
  // Within lineages first: a backup of an old state can have been written after the state that took its place.
  for (const isWithinLineage of [true, false]) {
    for (const state of inUse(pedigrees)) {
      const rivals = inUse(neighbours(state)).filter((other) => shareLineage(state, other) === isWithinLineage);
      const winner = supersededBy(state, rivals);
      if (winner) winners.set(state.name, winner);
    }
  }
  const copies = states.flatMap((copy) => {
    let winner = winners.get(copy.name);
    while (winner && winners.has(winner.name)) winner = winners.get(winner.name);
    return winner ? { state: copy.name, message: conflictMessage(copy, winner), copy } : [];
  });
  const overlaps = inUse(pedigrees).flatMap((state) => {
    const shared = (other: Pedigree): number => commonTo(state.holdings, other.holdings).mains;
    const other = inUse(neighbours(state)).find((one) => one.name > state.name && shared(one) > 0);
    return other ? { state: state.name, message: overlapMessage(other.name, shared(other)) } : [];
  });
  return { copies, overlaps };
}
