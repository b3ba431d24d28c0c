import type { Claim } from '../indexing/claims.js';
import { type Intent, intentAt, intentKey, MOVE_WAIT } from '../indexing/intent.js';
import type { IndexStatus } from '../indexing/status.js';
import type { Kind, Resource } from '../kinds/kind.js';
import { kindNamed } from '../kinds/registry.js';
import { LiveReads } from '../kinds/source.js';
import { unique } from '../lists.js';
import { type Alert, findingAlert } from '../notify/alert.js';
import { STATUS_KEY } from '../store/keys.js';
import { type Step, update } from '../store/update.js';
import { DAY } from '../time.js';
import { REREAD_AFTER } from './causes.js';
import { EXISTENCE } from './compare.js';
import type { Outcome, RespondContext } from './context.js';
import type { Finding } from './finding.js';
import { freshnessOf, IN_STEP } from './freshness.js';
import { advanceFinding, closeFinding, isOpen, type Transition } from './lifecycle.js';
import { declaredSettings, type Observation, observe, regionOf } from './observe.js';
import { release } from './release.js';
import { track } from './track.js';
import { handleFailures } from './unchecked.js';
import { type HeardWrite, newWatch, planRead, type Watch, watchKey } from './watch.js';

/** Writes are kept past EventBridge's day of retries, to know duplicates. */
const KEEP_WRITES = 2 * DAY;
const MAX_WRITES = 200;
const KEEP_CLOSED = 90 * DAY;

/** Why a resource is checked, which decides what is read. */
export type Trigger = { by: 'write'; heard: HeardWrite } | { by: 'state' | 'survey' | 'timer' };

export interface CheckResult {
  outcome: Outcome;
  /** The finding, while it is open. */
  finding?: Finding;
  /** Why some of it could not be compared. */
  unchecked: string[];
}

type CheckStep = Step<Watch, CheckResult>;

function finish(watch: Watch, outcome: Outcome, alerts: Alert[] = [], unchecked: string[] = []): CheckStep {
  const dueAt = watch.rereads.length > 0 ? Math.min(...watch.rereads.map(({ at }) => at)) : undefined;
  return {
    value: watch,
    dueAt,
    alerts,
    result: { outcome, finding: isOpen(watch.finding) ? watch.finding : undefined, unchecked },
  };
}

function alertsFor({ finding, news }: Transition, notes: string[] = []): Alert[] {
  return finding && news ? [findingAlert(finding, notes)] : [];
}

/** Takes in the trigger, and returns the settings that it and any due waits call for. */
function begin(
  kind: Kind,
  stored: Watch,
  trigger: Trigger,
  now: number,
): { watch: Watch; wanted: string[]; duplicate: boolean } {
  const heard = trigger.by === 'write' ? trigger.heard : undefined;
  const duplicate = stored.writes.some(({ write }) => write.eventId === heard?.write.eventId);
  const writes = stored.writes.filter(({ heardAt }) => now - heardAt < KEEP_WRITES);
  const wanted = stored.rereads.filter(({ at }) => at <= now).flatMap(({ settings }) => settings);
  let rereads = stored.rereads.filter(({ at }) => at > now);
  if (heard && !duplicate) {
    writes.push(heard);
    wanted.push(...Object.keys(heard.effects));
    for (const delay of REREAD_AFTER) rereads = planRead(rereads, now + delay, Object.keys(heard.effects));
  }
  // Whether it exists is seen from any setting, and one that is back must be compared in full.
  const wasDeleted = wanted.length > 0 && stored.differences.some(({ setting }) => setting === EXISTENCE);
  const all = trigger.by === 'state' || trigger.by === 'survey' || wanted.includes(EXISTENCE) || wasDeleted;
  return {
    watch: { ...stored, writes: writes.slice(-MAX_WRITES), rereads },
    wanted: all ? Object.keys(kind.settings) : unique(wanted),
    duplicate,
  };
}

/** No state holds it now. That may be half of a move, so nothing is said for a while. */
function checkAbandoned(watch: Watch, intent: Intent, wanted: string[], now: number): CheckStep {
  const settledAt = Math.max(0, ...intent.past.map(({ until }) => until + MOVE_WAIT));
  if (now < settledAt) return finish({ ...watch, rereads: planRead(watch.rereads, settledAt, wanted) }, 'waiting');
  const closed = closeFinding(watch.finding, 'left-state', now);
  const step = finish(
    { ...newWatch(watch.resource), finding: closed.finding },
    closed.news ? 'closed' : 'not-managed',
    alertsFor(closed),
  );
  return closed.finding ? { ...step, expiresAt: now + KEEP_CLOSED } : { ...step, value: undefined };
}

/** Leaves the differences as they were, and reads again once the index has had time to catch up. */
function awaitIndex(kind: Kind, watch: Watch, claims: readonly Claim[], settings: string[], now: number): CheckStep {
  const reason = 'the index is behind the state in S3';
  const failed = settings.map((name) => ({ name, reason, transient: true }));
  const retry = handleFailures(kind, { ...watch, staleSince: watch.staleSince ?? now }, claims, failed, now);
  return finish(retry.watch, retry.alerts.length > 0 ? 'unchecked' : 'waiting', retry.alerts, [reason]);
}

function markAnswered(writes: readonly HeardWrite[], wanted: string[], { failed }: Observation): HeardWrite[] {
  const done = [EXISTENCE, ...wanted.filter((name) => !failed.some((failure) => failure.name === name))];
  return writes.map((heard) =>
    Object.keys(heard.effects).every((name) => done.includes(name)) ? { ...heard, answered: true } : heard,
  );
}

function outcomeOf(watch: Watch, transition: Transition, trigger: Trigger, waiting: boolean): Outcome {
  if (transition.news) return isOpen(transition.finding) ? 'alerted' : 'closed';
  if (waiting) return 'waiting';
  if (trigger.by === 'write' && trigger.heard.byDeployer) return 'deployer';
  return watch.differences.length > 0 ? 'recorded' : 'in-sync';
}

async function checkWatch(context: RespondContext, stored: Watch, trigger: Trigger): Promise<CheckStep> {
  const { aws, table, clock, account } = context;
  const { resource } = stored;
  const kind = kindNamed(resource.kind);
  const { watch, wanted, duplicate } = begin(kind, stored, trigger, clock());
  if (wanted.length === 0) return finish(watch, duplicate ? 'duplicate' : 'nothing-due');

  const key = intentKey(resource);
  const rows = await table.getMany<Intent | IndexStatus>([STATUS_KEY, key]);
  const whole = (rows.get(key) ?? { claims: [], past: [] }) as Intent;
  const intent = intentAt(whole, resource);
  const { claims } = intent;
  if (claims.length === 0) return checkAbandoned(watch, intent, wanted, clock());

  const remembered = [...watch.differences, ...watch.corrections].map(({ setting }) => setting);
  const known = [...declaredSettings(kind, [...claims, ...intent.past]), ...remembered];
  const settings = wanted.filter((name) => known.includes(name));
  const reads = new LiveReads(aws, [resource.id], regionOf(resource, claims));
  const seenHere = watch.seenLive ?? watch.writes.length > 0;
  const observation = await observe(kind, resource, claims, settings, { reads, account, seenHere });
  const now = clock();
  const { stateAgreed, ...tracking } = track(watch, observation, {
    kind,
    claims,
    intent,
    account,
    now,
    digest: await context.digest(),
  });

  const states = claims.map(({ state }) => state);
  const anyDifference = tracking.differences.length + watch.differences.length > 0;
  const { stale, applying, notes } = anyDifference
    ? await freshnessOf(context, key, whole, states, watch.staleSince)
    : IN_STEP;
  if (stale) {
    await context.enqueue([{ task: 'sync' }]);
    return awaitIndex(kind, watch, claims, settings, now);
  }

  const fresh = observation.deleted ? [EXISTENCE] : observation.read.map(({ name }) => name);
  const status = rows.get(STATUS_KEY) as IndexStatus | undefined;
  const survey = trigger.by === 'survey';
  const { differences, waits } = release(tracking.differences, {
    now,
    intent,
    status,
    writes: watch.writes,
    fresh,
    applying,
    survey,
  });
  const compared: Watch = {
    ...watch,
    ...tracking,
    differences,
    writes: markAnswered(watch.writes, wanted, observation),
    rereads: waits.reduce((rereads, { at, setting }) => planRead(rereads, at, [setting]), watch.rereads),
    seenLive: watch.seenLive ?? (observation.read.length > 0 || undefined),
    staleSince: undefined,
  };

  const transition = advanceFinding(watch, compared, { kind, claims, homeRegion: context.region, now, stateAgreed });
  const { finding, news } = transition;
  const { failed } = observation;
  // A first check's own findings go into the summary.
  const isSummarised = survey && isOpen(finding) && finding.differences.every(({ cause }) => !cause);
  const failures = handleFailures(kind, { ...compared, finding }, claims, failed, now);
  const alerts = [...(isSummarised ? [] : alertsFor(transition, notes)), ...failures.alerts];
  const outcome = failed.length > 0 && !news ? 'unchecked' : outcomeOf(compared, transition, trigger, waits.length > 0);
  return finish(failures.watch, outcome, alerts, unique(failed.map(({ reason }) => reason)));
}

/** Under a lease: reads a resource live, compares it with state, and brings its finding up to date. */
export function check(context: RespondContext, resource: Resource, trigger: Trigger): Promise<CheckResult> {
  return update<Watch, CheckResult>(context, watchKey(resource), (stored) =>
    checkWatch(context, stored ?? newWatch(resource), trigger),
  );
}

export function checkDue(context: RespondContext, key: string): Promise<Outcome> {
  return update<Watch, Outcome>(context, key, async (stored) => {
    if (!stored) return { value: undefined, result: 'nothing-due' };
    const step = await checkWatch(context, stored, { by: 'timer' });
    return { ...step, result: step.result.outcome };
  });
}
