import type { Digest } from '../digest.js';
import { isDirect, timeOf } from '../drift/causes.js';
import { KEEP_WRITES } from '../drift/trigger.js';
import type { Tracked, Watch } from '../drift/watch.js';
import { type BreakGlassWindow, windowOver } from '../drift/windows.js';
import type { Claim } from '../indexing/claims.js';
import { kindNamed } from '../kinds/registry.js';
import type { Risk } from '../risk.js';
import { highest } from '../risk.js';
import { factsAbout, ruleFor } from '../rules/match.js';
import { type Rule, reverts } from '../rules/rule.js';
import type { Rulebook } from '../rules/rulebook.js';
import { isLeftToSweep, whyNotBySweep } from '../sweep/enforcing.js';
import { SECOND } from '../time.js';
import { countsAsManual, isPersonsLastWord } from './authorship.js';
import { type Attempt, touches } from './ledger.js';
import { MAY_REPLACE_INLINE, type Refusal, refusal } from './refusal.js';
import { isSameItem, removalBefore, type Ties, tiesAmong } from './ties.js';
import { CROSSING_WAIT, longest, type Wait, waitOf } from './waits.js';

/** What becomes of a reported difference that a reverting rule matches. */
export type Remedy = {
  rule: Rule;
  /** It, or its other half, may allow more than is allowed now. */
  widens?: true;
} & (
  | (Wait & {
      mode: 'enforce';
      /** It finishes a change whose first half a revert has already taken away. */
      completes?: true;
    })
  | { mode: 'approve' | 'refuse'; refusal: Refusal }
);

export type Remedies = Map<Tracked, Remedy>;

export interface Grounds {
  rulebook: Rulebook;
  watch: Pick<Watch, 'resource' | 'writes' | 'differences' | 'tried'>;
  claims: readonly Claim[];
  attempts: readonly Attempt[];
  windows: readonly BreakGlassWindow[];
  now: number;
  digest: Digest;
}

/** A change's halves are one, so each takes the risk of the worst. Failing that, its own decides. */
function ruleOf(difference: Tracked, risks: readonly Risk[], { rulebook, watch, claims }: Grounds): Rule | undefined {
  const at = (risk: Risk): Rule | undefined =>
    ruleFor(rulebook.rules, factsAbout(watch.resource, claims, { ...difference, risk }, difference.cause?.write));
  return [at(highest([...risks])), at(difference.risk)].find(reverts);
}

function isInWindow(
  difference: Tracked,
  time: number,
  { windows, watch, claims }: Pick<Grounds, 'windows' | 'watch' | 'claims'>,
): boolean {
  return (
    windowOver(windows, factsAbout(watch.resource, claims, difference, difference.cause?.write), time) !== undefined
  );
}

/** Each write is undone unasked at most once, which is what brings reverting to rest. */
function earlierOutcome(difference: Tracked, attempts: readonly Attempt[]): Refusal | undefined {
  const { cause } = difference;
  const answers = ({ causes, startedAt }: Attempt): boolean =>
    cause !== undefined && (causes.includes(cause.write.eventId) || timeOf(cause) + SECOND <= startedAt);
  const last = attempts.findLast(
    (attempt) =>
      attempt.outcome && (!attempt.approvedBy || attempt.goal) && touches(attempt, difference) && answers(attempt),
  );
  if (!last) return undefined;
  if (last.code) return refusal(last.code, last.reason);
  return refusal(last.outcome === 'reverted' ? 'not-manual' : last.outcome === 'failed' ? 'failed-before' : 'dry-run');
}

/** The event history is late and may lack calls, so a write that was found there names its author and no more. */
function whyNotByCause(
  difference: Tracked,
  rule: Rule,
  { rulebook, watch, digest, now }: Grounds,
): Refusal | undefined {
  const { cause } = difference;
  if (cause && now - timeOf(cause) > KEEP_WRITES)
    return refusal('not-manual', 'It was made more than two days ago, and something may have come to depend on it.');
  if (!isPersonsLastWord(difference, watch.writes, rule, digest)) return refusal('not-manual');
  if (cause?.recalled) return refusal('not-heard');
  return cause?.rulebook === rulebook.version ? undefined : refusal('rules-changed');
}

function whyNotAutomatic(difference: Tracked, rule: Rule, grounds: Grounds, completes: boolean): Refusal | undefined {
  const { rulebook, attempts } = grounds;
  const { prospect, cause } = difference;
  // First, since whoever approves must know it.
  if (prospect?.mayReplaceInline) return refusal('tied', MAY_REPLACE_INLINE);
  if (rule.mode === 'approve') return refusal('approval-rule');
  if (difference.spared || (cause && isInWindow(difference, timeOf(cause), grounds))) return refusal('was-allowed');
  const held = (isLeftToSweep(difference, rule) ? whyNotBySweep : whyNotByCause)(difference, rule, grounds);
  if (held) return held;
  if ((difference.builtOn ?? rulebook.version) !== rulebook.version) return refusal('older-drift');
  if (prospect?.inCopy) return refusal('in-state');
  if (prospect?.overwritesSecret) return refusal('secret');
  if (prospect?.widens && !rule.widen && !completes) return refusal('widens');
  return earlierOutcome(difference, attempts);
}

/** Why not even an approval can have it put back. The stack and the command share this. */
export function whyNever(
  difference: Tracked,
  /** Whether anything shows that what only a copy lists was meant, and that a live item which a copy lists was not. */
  shown: { copy: boolean; drift: boolean },
  grounds: Pick<Grounds, 'windows' | 'watch' | 'claims' | 'now'>,
): Refusal | undefined {
  const { prospect } = difference;
  if (!prospect) return refusal('stale');
  if (prospect.refusal) return prospect.refusal;
  if (prospect.fromCopy && !shown.copy) return refusal('unconfirmed');
  if (prospect.inCopy && !shown.drift)
    return refusal('in-state', "Its parent's entry in state lists it, so the code may have it inline.");
  return isInWindow(difference, grounds.now, grounds) ? refusal('break-glass') : undefined;
}

/** What would become of it, were it by itself. */
function ownRemedy(difference: Tracked, rule: Rule, ties: Ties, grounds: Grounds): Remedy {
  const { prospect, cause, firstSeen } = difference;
  const { watch, attempts, now } = grounds;
  const isByHand = (one: Tracked): boolean => one.cause !== undefined && countsAsManual(one.cause, rule);
  // A person's write to its other half shows well enough that the item was there.
  const isVouchedFor = ties.halves(difference).some(isByHand);
  const refused = whyNever(difference, { copy: isVouchedFor, drift: isDirect(cause) || isByHand(difference) }, grounds);
  if (refused) return { rule, mode: 'refuse', refusal: refused };
  const awaitsRecord = !cause && isVouchedFor && rule.mode === 'enforce' && now < firstSeen + CROSSING_WAIT;
  if (awaitsRecord && prospect?.widens && !rule.widen) return { rule, mode: 'approve', refusal: refusal('widens') };
  if (awaitsRecord)
    return { rule, mode: 'enforce', notBefore: firstSeen + CROSSING_WAIT, waitsFor: 'the record of its other half' };
  const likeness = removalBefore(kindNamed(watch.resource.kind), difference, attempts)?.likeness ?? 'none';
  const completes = likeness !== 'none' || undefined;
  const held = whyNotAutomatic(difference, rule, grounds, completes === true);
  if (held) return { rule, mode: 'approve', refusal: held };
  return { rule, mode: 'enforce', completes, ...waitOf(difference, ties.sitting(difference), rule, grounds) };
}

export function inMode(remedies: Remedies, ...modes: Remedy['mode'][]): Tracked[] {
  return [...remedies].flatMap(([difference, { mode }]) => (modes.includes(mode) ? difference : []));
}

function isKnownToWiden(difference: Tracked, { attempts }: Grounds): boolean {
  const isFoundSo = (attempt: Attempt): boolean =>
    attempt.startedAt >= difference.firstSeen &&
    ((attempt.code === 'widens' && touches(attempt, difference)) ||
      (attempt.widening ?? []).some((one) => isSameItem(one, difference)));
  return difference.prospect?.widens === true || attempts.some(isFoundSo);
}

/** The halves of a change share one fate, so that a revert ends at the declared value or at the person's. */
function together(difference: Tracked, own: Remedy, alone: Remedies, ties: Ties, grounds: Grounds): Remedy {
  const { rule } = own;
  const [halves, sitting] = [ties.halves(difference), ties.sitting(difference)];
  const widens = halves.some((half) => isKnownToWiden(half, grounds)) || undefined;
  if (own.mode === 'refuse') return own;
  if (halves.some((half) => (alone.get(half)?.mode ?? 'refuse') === 'refuse'))
    return { rule, mode: 'refuse', refusal: refusal('tied') };
  if (own.mode !== 'enforce') return { ...own, widens };
  const waits = sitting.flatMap((one) => alone.get(one) ?? []).filter((remedy) => remedy.mode === 'enforce');
  if (waits.length < sitting.length) return { rule, widens, mode: 'approve', refusal: refusal('tied') };
  const { notBefore, waitsFor } = longest(waits);
  return { ...own, widens, notBefore, waitsFor };
}

/** The respond function asks this of the index. The revert function asks again, of the states themselves. */
export function remediesFor(grounds: Grounds): Remedies {
  const { watch, attempts } = grounds;
  const kind = kindNamed(watch.resource.kind);
  const ties = tiesAmong(kind, watch.differences);
  const open = watch.differences.filter(({ reported, accepted }) => reported && !accepted);
  const alone: Remedies = new Map();
  for (const difference of open) {
    const earlier = removalBefore(kind, difference, attempts);
    const risks = [...ties.sitting(difference), ...(earlier ? [earlier] : [])].map(({ risk }) => risk);
    const rule = ruleOf(difference, risks, grounds);
    if (rule) alone.set(difference, ownRemedy(difference, rule, ties, grounds));
  }
  // A half that no rule matches is offered under its other half's.
  for (const difference of open.filter((one) => !alone.has(one))) {
    const [other] = ties.halves(difference).flatMap((half) => alone.get(half) ?? []);
    const remedy = other && ownRemedy(difference, other.rule, ties, grounds);
    if (remedy?.mode === 'refuse') alone.set(difference, remedy);
    else if (remedy) alone.set(difference, { rule: remedy.rule, mode: 'approve', refusal: refusal('tied') });
  }
  return new Map([...alone].map(([difference, own]) => [difference, together(difference, own, alone, ties, grounds)]));
}
