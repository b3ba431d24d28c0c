import { hash } from '../digest.js';
import type { State } from './entry.js';

/** What it takes to tell a state from a copy of it. */
export interface Pedigree {
  name: string;
  lineage?: string;
  serial: number;
  /** Hashes of a few entries, chosen alike in every state, to see whether two states hold the same things. */
  sample: string[];
}

export function pedigreeOf({ name, lineage, serial, entries }: State): Pedigree {
  const hashes = entries.map(({ type, id, account }) => hash(`${type}/${id}/${account}`).slice(0, 8));
  return { name, lineage, serial, sample: hashes.sort().slice(0, 8) };
}

/** A shared lineage alone is not enough: people start new states by copying old ones. */
function areTwins(a: Pedigree, b: Pedigree): boolean {
  const isSameLineage = a.lineage !== undefined && a.lineage === b.lineage;
  return a.name !== b.name && isSameLineage && a.sample.some((entry) => b.sample.includes(entry));
}

/** A state that this one is a copy of, or that is a copy of it. */
export function twinOf(state: Pedigree, others: readonly Pedigree[]): Pedigree | undefined {
  return others.find((other) => areTwins(state, other));
}

/** The newer state that this one is a copy of, if any. */
export function supersededBy(state: Pedigree, others: readonly Pedigree[]): Pedigree | undefined {
  const byRank = (a: Pedigree, b: Pedigree): number =>
    b.serial - a.serial || a.name.length - b.name.length || (a.name < b.name ? -1 : 1);
  return others.filter((other) => areTwins(state, other) && byRank(other, state) < 0).sort(byRank)[0];
}

export function conflictMessage(winner: Pedigree): string {
  return `conflict: it shares its lineage with ${winner.name}, which is used in its place; move it or exclude it`;
}
