import { type Difference, fingerprintOf, sameDifference } from '../drift/compare.js';
import { SETTLE } from '../drift/settling.js';
import { historyOf, type Tracked, watchKey } from '../drift/watch.js';
import type { Claim } from '../indexing/claims.js';
import { canonical } from '../json.js';
import { unique } from '../lists.js';
import { heldToPolicies } from '../policy/violation.js';
import { isLeftToSweep } from '../sweep/enforcing.js';
import type { RevertContext } from './context.js';
import { type Draft, draftFor } from './draft.js';
import type { Attempt } from './ledger.js';
import { type Hold, touches } from './ledger.js';
import { lockHold, locksInTables } from './locks.js';
import { type Briefing, brief, type Order, permitted } from './order.js';
import { pauseNote } from './pause.js';
import { type PlanStep, planSteps } from './plan.js';
import { refusal } from './refusal.js';
import { type Remedies, remediesFor } from './remedy.js';
import { inWholes, isSameItem, tiesAmong } from './ties.js';
import { listTrusted, PATIENCE, trustedClaims } from './trusted.js';
import { lockInTheWay } from './waits.js';

export interface Cleared {
  draft: Draft;
  chosen: Tracked[];
  steps: PlanStep[];
  /** For each of the chosen, the halves of its change. */
  halves: Tracked[][];
  widening?: Attempt['widening'];
}

/** A hold is on all that was wanted, unless it says on which. */
export type Verdict = Cleared | (Hold & { on?: Tracked[] });

export async function pauseHold({ table }: Pick<RevertContext, 'table'>): Promise<Hold | undefined> {
  const note = await pauseNote(table);
  return note === undefined
    ? undefined
    : { ...refusal('paused', `Reverts are paused${note && ` (${note})`}.`), patience: 0 };
}

/** The states' and the live read's own differences and violations, each with what the table knows of its history. */
async function remediesAnew({ policies }: RevertContext, draft: Draft, briefing: Briefing): Promise<Remedies> {
  const { resource, differences, comparison, viewpoint } = draft;
  const withHistory = (difference: Difference): Tracked => {
    const known = briefing.watch.differences.find((other) => sameDifference(other, difference));
    // One that nobody has heard of yet may be the other half of a change, unless a correction shows it to be no drift.
    const isCorrected = briefing.watch.corrections.some((correction) => isSameItem(correction, difference));
    if (!known) return { ...difference, firstSeen: briefing.now, skippedBy: isCorrected ? 'a correction' : undefined };
    const reported = known.corrected ? undefined : known.reported;
    return { ...difference, ...historyOf(known), skippedBy: known.skippedBy, reported };
  };
  const { claims, digest } = comparison;
  const subject = { resource, claims, viewpoint, digest, now: briefing.now };
  const judged = await heldToPolicies(policies, subject, differences.map(withHistory));
  return remediesFor({ ...briefing, watch: { ...briefing.watch, differences: judged }, claims });
}

const UNSAID =
  'A closer look shows that it may allow more than is allowed now, which the offer did not say. Approve it again if that is meant.';

async function confirm(
  context: RevertContext,
  { attempt, wanted, mayWiden: isWideningApproved }: Order,
  draft: Draft,
  briefing: Briefing,
): Promise<Verdict> {
  const approved = attempt.approvedBy !== undefined;
  const remedies = await remediesAnew(context, draft, briefing);
  const isWanted = (difference: Tracked): boolean => wanted.some((other) => sameDifference(other, difference));
  const agreed = permitted(remedies, approved, context.clock()).filter(isWanted);
  // The trusted states may know only one half of what the index takes for one change.
  const ties = tiesAmong(draft.comparison.kind, briefing.watch.differences);
  const halvesOf = (one: Tracked): Tracked[] =>
    briefing.watch.differences.filter((known) => isSameItem(known, one)).flatMap(ties.halves);
  const chosen = inWholes(agreed, halvesOf);
  const cleared = { draft, chosen, halves: chosen.map(halvesOf), steps: await planSteps(draft, chosen) };
  // Its own first calls have changed the live values.
  if (attempt.goal) return cleared;
  // The plan has read what the comparison could not, such as whether a policy to be detached holds a Deny.
  const widens = (one: Tracked): boolean => cleared.steps.some((step) => step.widens && touches(step, one));
  if (approved) {
    const isAsShown = draft.observation.read.every(
      (read) => fingerprintOf(read, draft.comparison) === briefing.watch.reads[read.name]?.fingerprint,
    );
    const isSameFinding = briefing.watch.finding?.id === attempt.finding;
    if (!isAsShown || !isSameFinding || chosen.length !== wanted.length) return { ...refusal('stale'), patience: 0 };
    const widening = isWideningApproved ? [] : chosen.filter(widens);
    if (widening.length === 0) return cleared;
    const narrow = inWholes(
      chosen.filter((one) => !widening.includes(one)),
      halvesOf,
    );
    if (narrow.length === 0) return { ...refusal('widens', UNSAID), patience: 0 };
    const left = widening.map(({ setting, key }) => ({ setting, key }));
    return { ...cleared, chosen: narrow, steps: await planSteps(draft, narrow), widening: left };
  }
  if (chosen.length === 0) {
    const reason = 'The states that its rule trusts, read just now, do not show this difference.';
    return { ...refusal('stale', reason), patience: SETTLE };
  }
  const mayWiden = (one: Tracked, remedy = remedies.get(one)): boolean =>
    remedy?.mode === 'enforce' &&
    (remedy.completes ?? (remedy.rule.widen === true && !isLeftToSweep(one, remedy.rule)));
  const on = chosen.filter((one) => !mayWiden(one) && widens(one));
  return on.length > 0 ? { ...refusal('widens'), patience: 0, on } : cleared;
}

/** What the trusted states say now, unless a run that could be crossed holds a lock. */
async function intentNow(
  context: RevertContext,
  { attempt, wanted }: Order,
  briefing: Briefing,
): Promise<Claim[] | Hold> {
  const globs = unique(wanted.flatMap((difference) => briefing.remedies.get(difference)?.rule.state ?? []));
  // Locks first: an apply uploads its state before it unlocks, so "no lock" then vouches for the listing.
  const inTables = await locksInTables(
    context,
    briefing.claims.map(({ state }) => state),
    { isApproved: attempt.approvedBy !== undefined, inUse: briefing.status?.lockTables },
  );
  if ('code' in inTables) return inTables;
  const listed = await listTrusted(context, globs, briefing.watch.resource);
  if ('code' in listed) return listed;
  const locks = { seen: briefing.status?.locks ?? [], present: [...inTables, ...listed.locks] };
  const locked = (claims: readonly Claim[]): Hold | undefined => {
    const lock = lockInTheWay(locks, attempt.approvedBy ? [] : wanted, { ...briefing, claims, now: context.clock() });
    return lock && lockHold(lock);
  };
  const claims = locked(briefing.claims) ?? (await trustedClaims(context, listed.states, briefing));
  // The index may not know yet of a state that has come to hold the resource.
  return 'code' in claims ? claims : (locked(claims) ?? claims);
}

/** Decides afresh, from S3 and a live read, which of the wanted differences may be put back now. */
export async function passGuards(context: RevertContext, order: Order, briefing: Briefing): Promise<Verdict> {
  const { resource } = briefing.watch;
  const claims = (await pauseHold(context)) ?? (await intentNow(context, order, briefing));
  if ('code' in claims) return claims;

  const settings = order.wanted.map(({ setting }) => setting);
  const draft = await draftFor(resource, claims, { ...context, digest: briefing.digest }, settings);
  const [failure] = draft.observation.failed;
  if (failure) {
    const reason = `The resource could not be read: ${failure.reason}.`;
    const subject = 'the resource to be readable';
    return { ...refusal('unchecked', reason), patience: failure.transient ? PATIENCE : 0, subject };
  }

  // Any apply that the live read saw still holds its lock, or has changed its state.
  const again = await intentNow(context, order, briefing);
  if ('code' in again) return again;
  const latest = await brief(context, watchKey(resource), briefing.attempts);
  if (!latest || canonical(again) !== canonical(claims)) return { ...refusal('stale'), patience: PATIENCE };
  const verdict = await confirm(context, order, draft, latest);
  return (await pauseHold(context)) ?? verdict;
}
