import { isTerraform } from '../sources/registry.js';
import { HOUR } from '../time.js';

/** A run's hold on a state, as its backend shows it. */
export interface Lock {
  state: string;
  /** Tells it from the next lock on the same state. */
  id: string;
  /** By the backend's own word, which for a table is the clock of whoever took it. */
  takenAt?: number;
  /** Absent for a lock file or a stack. */
  table?: string;
  /** Its key is not read at every poll, so it may have been there at the last. */
  late?: true;
}

/** A lock that the polls have followed. */
export interface SeenLock extends Lock {
  /** It was taken no earlier than this. */
  since: number;
  /** Whatever its state held when it was first seen had been indexed by this time. */
  seenAt: number;
  /** Set once it is gone. */
  until?: number;
  /** Those that its state's entries name. Absent for a state that has yet to be written. */
  accounts?: string[];
}

/** Few applies take this long, and Terraform's locks never expire. */
export const STALE_AFTER = 3 * HOUR;
/** One that was taken while no poll ran is dated by another's clock, which alone must not make it stale. */
const WATCHED_FOR = HOUR / 2;

/** A stale lock is a problem of its own, and holds nothing up. A stack's is never stale, since AWS vouches for its run. */
export function isStale({ state, since, seenAt }: SeenLock, now: number): boolean {
  return isTerraform(state) && now - since >= STALE_AFTER && now - seenAt >= WATCHED_FOR;
}

export function isHeld(lock: SeenLock, now: number): boolean {
  return lock.until === undefined && !isStale(lock, now);
}

/** Leaves out those that the polls have found to be stale. */
export function withoutStale(locks: readonly Lock[], seen: readonly SeenLock[], now: number): Lock[] {
  return locks.filter(
    ({ state, id }) => !seen.some((one) => one.state === state && one.id === id && isStale(one, now)),
  );
}
