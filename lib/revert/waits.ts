import { isApplys } from '../drift/causes.js';
import { runBehind, SETTLE } from '../drift/settling.js';
import type { Tracked } from '../drift/watch.js';
import { kindNamed } from '../kinds/registry.js';
import { isHeld, type Lock, type SeenLock, withoutStale } from '../locks/lock.js';
import { atLeast } from '../risk.js';
import type { Rule } from '../rules/rule.js';
import { isLeftToSweep } from '../sweep/enforcing.js';
import { HOUR, MINUTE, parseDuration } from '../time.js';
import { isShownByRecord } from './authorship.js';
import type { Grounds } from './remedy.js';

/** Long enough for an apply that holds no lock to show itself, by its record or by its state. */
export const CROSSING_WAIT = 2 * MINUTE;
/** Under `revert: RISK`, whoever lets a few addresses in is probably at work through them. */
const NARROW_GRACE = '1h';

/** Until when an automatic revert waits, and for what. */
export interface Wait {
  notBefore: number;
  waitsFor: string;
}

export function longest(waits: readonly Wait[]): Wait {
  return waits.reduce((a, b) => (b.notBefore > a.notBefore ? b : a), { notBefore: 0, waitsFor: '' });
}

/** A wide opening in the same change leaves no room for the grace of a narrow one. */
function graceOf(
  { setting }: Tracked,
  sitting: readonly Tracked[],
  rule: Rule,
  { watch }: Grounds,
): string | undefined {
  const { restore } = kindNamed(watch.resource.kind).settings[setting] ?? {};
  const opened = sitting.flatMap(({ expected, actual, risk }) =>
    actual && !expected && atLeast(risk, 'high') ? actual : [],
  );
  const isNarrow = rule.short && opened.length > 0 && opened.every((item) => !item.sealed && restore?.isNarrow?.(item));
  return rule.grace ?? (isNarrow ? NARROW_GRACE : undefined);
}

export function waitOf(difference: Tracked, sitting: readonly Tracked[], rule: Rule, grounds: Grounds): Wait {
  const { firstSeen, cause } = difference;
  const grace = graceOf(difference, sitting, rule, grounds);
  const applies = grounds.watch.writes.filter(isApplys);
  const forApply = (notBefore: number): Wait => ({ notBefore, waitsFor: 'any apply that made it to show itself' });
  return longest([
    forApply(isShownByRecord(difference, grounds.digest) ? 0 : firstSeen + CROSSING_WAIT),
    forApply(isLeftToSweep(difference, rule) ? firstSeen + SETTLE : 0),
    {
      notBefore: difference.prospect?.mayBeginMove
        ? firstSeen + (difference.risk === 'critical' ? CROSSING_WAIT : SETTLE)
        : 0,
      waitsFor: 'the second half of what may be a move',
    },
    {
      notBefore: grace ? Math.max(firstSeen, cause?.heardAt ?? 0) + parseDuration(grace) : 0,
      waitsFor: `a grace of ${grace}, in which it can be snoozed or accepted`,
    },
    // Anyone can claim Terraform's user agent, so this wait is bounded.
    ...applies.map(({ heardAt }) => ({
      notBefore: Math.min(heardAt + SETTLE, firstSeen + HOUR),
      waitsFor: 'the state of an apply that has written to this resource',
    })),
  ]);
}

/** What the polls have seen, and what a look at the locks shows now. */
export interface KnownLocks {
  seen: readonly SeenLock[];
  present: readonly Lock[];
}

/** A lock whose run a revert could cross: on a state that holds the resource, or one that may be about to declare some of it. */
export function lockInTheWay(
  { seen, present }: KnownLocks,
  automatic: readonly Tracked[],
  { watch, claims, now }: Pick<Grounds, 'watch' | 'claims' | 'now'>,
): Lock | undefined {
  const states = claims.map(({ state }) => state);
  const { account, kind } = watch.resource;
  const own = withoutStale(present, seen, now).find(({ state }) => states.includes(state));
  const others = seen.filter(({ state }) => !states.includes(state));
  const [writing] = watch.writes
    .filter(isApplys)
    .flatMap(({ write, heardAt }) => runBehind({ since: heardAt, write, states, account }, others, now) ?? []);
  // Where AWS takes the same call twice, a run may have repeated the person's, and its record may still be on its way.
  const isTooSoon = automatic.some(
    ({ setting, firstSeen }) =>
      now < firstSeen + CROSSING_WAIT && !kindNamed(kind).settings[setting]?.restore?.refusesDuplicates,
  );
  const isNear = (lock: SeenLock): boolean =>
    isHeld(lock, now) && (!lock.accounts?.length || lock.accounts.includes(account ?? ''));
  return own ?? writing ?? (isTooSoon ? others.find(isNear) : undefined);
}

export function lockSubject({ state }: Lock): string {
  return `the lock on ${state} to end`;
}
