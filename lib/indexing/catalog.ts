import type { Failure } from '../aws/failure.js';
import type { Alert } from '../notify/alert.js';
import { highest, type Risk } from '../risk.js';
import type { Pedigree } from '../state/lineage.js';
import { MINUTE } from '../time.js';
import type { Locking } from './locks.js';

export interface CatalogObject {
  /** Absent until a version is dealt with for good, so that the next poll reads it again. */
  etag?: string;
  /** Set once it has been read as a state. */
  pedigree?: Pedigree;
  /** It was there before its location was first listed, so its differences go into a summary. */
  backlog?: true;
  /** How many of its entries are in each place whose writes do not reach the responder. */
  unheard?: Record<string, number>;
  /** Those that its entries name. */
  accounts?: string[];
  /** The state that it is a copy of. */
  copyOf?: string;
  /** Shows that the rows which its manifest marks were all written and announced. */
  receipt?: string;
  /** Reads that were begun and never ended. */
  crashes?: number;
}

export interface StandingProblem extends Failure {
  since: number;
  told: boolean;
  /** Whether entries may be missing from the index because of it. */
  blinding: boolean;
  /** High, unless it says otherwise. */
  risk?: Risk;
}

/** The index function's own record. Its lease makes that function the index's only writer. */
export interface Catalog {
  /** Changes when the same states would be indexed differently. */
  recipe: string;
  /** URLs of the locations that have been listed. */
  listed: string[];
  objects: Record<string, CatalogObject>;
  /** By state, location, lock, lock table, rule or `CloudTrail`. */
  problems: Record<string, StandingProblem>;
  /** States that are indexed and await their first checks. */
  unsurveyed: string[];
  /** The rows of first checks that may still be under way. Sweeps wait for them. */
  surveys?: string[];
  changedAt: number;
  hearingCheckedAt: number;
  /** How far the checks of other accounts and regions have come: of all, and of those with a problem. */
  rotation?: { all: number; troubled: number };
  /** Since when the first checks have waited for the members' roles. */
  rolloutSince?: number;
  locking?: Locking;
}

export function emptyCatalog(): Catalog {
  return { recipe: '', listed: [], objects: {}, problems: {}, unsurveyed: [], changedAt: 0, hearingCheckedAt: 0 };
}

export function noteProblem(
  catalog: Catalog,
  subject: string,
  failure: Failure & { risk?: Risk },
  now: number,
  blinding = true,
): void {
  const { since = now, told = false } = catalog.problems[subject] ?? {};
  catalog.problems[subject] = { ...failure, since, told, blinding };
}

/** A passing fault is mentioned only if it does not pass. */
const PATIENCE = 10 * MINUTE;

/** One alert for the problems that are new, and one for those that have ended. Marks them as told. */
export function problemAlerts(before: Catalog['problems'], after: Catalog['problems'], now: number): Alert[] {
  const fresh = Object.entries(after).filter(
    ([, { told, transient, since }]) => !told && (!transient || now - since >= PATIENCE),
  );
  for (const [, problem] of fresh) problem.told = true;
  const ended = Object.entries(before).filter(([subject, { told }]) => told && !after[subject]);
  return [fresh, ended].flatMap((group): Alert[] => {
    const problems = group.map(([subject, { reason }]) => ({ subject, message: reason }));
    return group.length > 0
      ? [
          {
            type: 'problem',
            risk: highest(group.map(([, { risk = 'high' }]) => risk)),
            resolved: group === ended,
            problems,
          },
        ]
      : [];
  });
}
