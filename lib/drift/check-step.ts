import type { Claim } from '../indexing/claims.js';
import { type Intent, MOVE_WAIT } from '../indexing/intent.js';
import { kindNamed } from '../kinds/registry.js';
import type { Alert } from '../notify/alert.js';
import { assignWrite } from '../owners/assign.js';
import { placeholderId } from '../store/listed.js';
import type { Step } from '../store/update.js';
import { earliest, MINUTE } from '../time.js';
import { EXISTENCE } from './compare.js';
import type { Outcome, RespondContext } from './context.js';
import type { Finding } from './finding.js';
import { alertsFor, closeFinding, isOpen, KEEP_CLOSED, type Transition } from './lifecycle.js';
import { handleFailures } from './unchecked.js';
import { newWatch, planRead, type Watch, watchKey } from './watch.js';

export interface CheckResult {
  outcome: Outcome;
  /** The finding, while it is open. */
  finding?: Finding;
  /** Why some of it could not be compared. */
  unchecked: string[];
}

export type CheckStep = Step<Watch, CheckResult>;

export function finish(watch: Watch, outcome: Outcome, alerts: Alert[] = [], unchecked: string[] = []): CheckStep {
  const isSkipping = watch.differences.some(({ skippedBy }) => skippedBy !== undefined);
  return {
    value: watch,
    dueAt: earliest([watch.alarm, ...watch.rereads.map(({ at }) => at)]),
    findingId: watch.finding?.id ?? (isSkipping ? placeholderId(watchKey(watch.resource)) : undefined),
    alerts,
    result: { outcome, finding: isOpen(watch.finding) ? watch.finding : undefined, unchecked },
  };
}

/** No state holds it now. That may be half of a move, so nothing is said for a while. */
export function checkAbandoned(watch: Watch, intent: Intent, wanted: string[], now: number): CheckStep {
  const settledAt = Math.max(0, ...intent.past.map(({ until }) => until + MOVE_WAIT));
  if (now < settledAt) return finish({ ...watch, rereads: planRead(watch.rereads, settledAt, wanted) }, 'waiting');
  return stopWatching(watch, closeFinding(watch.finding, 'left-state', now), now);
}

/** Nothing can be read of it any more, so its finding ends as if a rule skipped it. */
export function checkSwitchedOff(watch: Watch, now: number): CheckStep {
  const finding = isOpen(watch.finding) ? { ...watch.finding, skippedBy: 'kindsOff' } : watch.finding;
  return stopWatching(watch, closeFinding(finding, 'skipped', now), now);
}

/** Who made each difference, and what was accepted, are kept in case its state comes back. */
function stopWatching(watch: Watch, closed: Transition, now: number): CheckStep {
  const { resource, writes, differences, corrections, inline } = watch;
  // A resource that is made again under the same name starts afresh.
  const past = differences.some(({ setting }) => setting === EXISTENCE)
    ? {}
    : { writes, differences, corrections, inline };
  const dormant = { ...newWatch(resource), ...past, finding: closed.finding };
  const step = finish(dormant, closed.news ? 'closed' : 'not-managed', alertsFor(closed));
  const isWorthKeeping = closed.finding !== undefined || dormant.differences.length > 0;
  return isWorthKeeping ? { ...step, expiresAt: now + KEEP_CLOSED } : { ...step, value: undefined };
}

/** Nothing else brings a check back when the index catches up, unless this very resource changed in it. */
const LOOK_FOR_INDEX = 2 * MINUTE;

/** Leaves the differences as they were, and reads again once the index has had time to catch up. */
export function awaitIndex(
  { ownership }: RespondContext,
  watch: Watch,
  claims: readonly Claim[],
  settings: string[],
  now: number,
): CheckStep {
  const reason = 'the index is behind the state in S3';
  const failed = settings.map((name) => ({ name, reason, transient: true }));
  const kind = kindNamed(watch.resource.kind);
  const retry = handleFailures(
    kind,
    { ...watch, staleSince: watch.staleSince ?? now },
    claims,
    failed,
    now,
    LOOK_FOR_INDEX,
  );
  const alerts = retry.alerts.map((alert) => assignWrite(ownership, alert, claims));
  return finish(retry.watch, alerts.length > 0 ? 'unchecked' : 'waiting', alerts, [reason]);
}
