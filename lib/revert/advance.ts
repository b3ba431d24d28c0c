import { withRulesInForce } from '../rules/rulebook.js';
import { update } from '../store/update.js';
import { DAY, HOUR, MINUTE } from '../time.js';
import type { Approval } from './approval.js';
import { ended, makeAttempt, seekProof } from './attempt.js';
import { passBreakers, peekAtBreakers } from './breakers.js';
import type { RevertContext } from './context.js';
import { passGuards } from './guards.js';
import { type Attempt, type Hold, type Ledger, ledgerKey } from './ledger.js';
import { type Briefing, brief, completes, newAttempt, nextOrder, type Order } from './order.js';
import { untold } from './outcomes.js';
import type { Refusal } from './refusal.js';
import { refusal } from './refusal.js';
import { remediesFor } from './remedy.js';

const KEEP_ATTEMPTS = 7 * DAY;
/** Refusals beyond this many are dropped. Attempts that count towards a breaker are not. */
const MAX_REFUSALS = 30;
const MAX_APPROVALS = 10;
/** Most holds pass sooner than anyone would read of them. */
const WORTH_TELLING = 2 * MINUTE;
const MAX_DEATHS = 3;
const KEEPS_DYING = 'The revert function keeps failing while it reads the trusted states. One may be too large for it.';

export interface Progress {
  outcome: NonNullable<Attempt['outcome']> | 'waiting' | 'nothing-due';
  code?: string;
}

function withAttempt({ attempts, approvals }: Ledger, attempt: Attempt): Ledger {
  const all = [...attempts.filter(({ id }) => id !== attempt.id), attempt];
  const refusals = all.filter(({ goal }) => !goal).slice(-MAX_REFUSALS);
  return {
    attempts: all.filter((one) =>
      one.goal ? attempt.startedAt - one.startedAt < KEEP_ATTEMPTS : refusals.includes(one),
    ),
    approvals: approvals.filter(({ id }) => id !== attempt.id),
  };
}

function admit(ledger: Ledger, approval: Approval | undefined): Ledger {
  const isKnown = [...ledger.attempts, ...ledger.approvals].some(({ id }) => id === approval?.id);
  return !approval || isKnown
    ? ledger
    : { ...ledger, approvals: [...ledger.approvals, approval].slice(-MAX_APPROVALS) };
}

/** Waits while the hold may pass, and gives undefined once that time is up. */
function waitOut(ledger: Ledger, { code, patience, subject }: Hold, now: number): Ledger | undefined {
  const since = ledger.waiting?.since ?? now;
  const codeSince = ledger.waiting?.code === code ? ledger.waiting.codeSince : now;
  return now - codeSince < patience && now - since < HOUR
    ? {
        ...ledger,
        waiting: { since, code, codeSince, lasting: now - codeSince >= WORTH_TELLING ? subject : undefined },
      }
    : undefined;
}

type Save = (ledger: Ledger) => Promise<void>;

async function follow(
  context: RevertContext,
  ledger: Ledger,
  order: Order,
  briefing: Briefing,
  save: Save,
): Promise<Ledger> {
  const { clock } = context;
  const refuse = (attempt: Attempt, { code, reason }: Refusal): Ledger => {
    const cutShort = { outcome: 'failed', reason: `it was interrupted, and could not go on. ${reason}` } as const;
    return withAttempt(ledger, ended(attempt, attempt.goal ? cutShort : { outcome: 'refused', code, reason }, clock()));
  };
  const isNewAndAutomatic = !order.attempt.goal && !order.attempt.approvedBy;
  // An open breaker must not leave a change half reverted.
  const isCounted = isNewAndAutomatic && !order.wanted.every((one) => completes(briefing, one));
  const refused =
    order.refusal ??
    ((ledger.deaths ?? 0) >= MAX_DEATHS ? refusal('state-unreadable', KEEPS_DYING) : undefined) ??
    (isCounted ? await peekAtBreakers(context, ledger.attempts) : undefined);
  if (refused) return refuse(order.attempt, refused);
  if (order.isEarly) return ledger;
  if (order.wanted.length === 0) return withAttempt(ledger, await seekProof(context, order.attempt));

  // Noted first, since a state that is too large kills the function without a word.
  await save({ ...ledger, deaths: (ledger.deaths ?? 0) + 1 });
  const verdict = await passGuards(context, order, briefing);
  if ('code' in verdict) {
    const attempt = verdict.on ? newAttempt(briefing, verdict.on, clock()) : order.attempt;
    return waitOut({ ...ledger, deaths: undefined }, verdict, clock()) ?? refuse(attempt, verdict);
  }

  const attempt = isNewAndAutomatic ? newAttempt(briefing, verdict.chosen, clock()) : order.attempt;
  const open = isCounted ? await passBreakers(context, ledger.attempts) : undefined;
  if (open) return refuse(attempt, open);
  return withAttempt(ledger, await makeAttempt(context, attempt, verdict, (one) => save(withAttempt(ledger, one))));
}

function nextDue(ledger: Ledger, briefing: Briefing | undefined, now: number): number | undefined {
  const { waiting, approvals, attempts } = ledger;
  if (waiting || approvals.length > 0 || attempts.some(({ outcome }) => !outcome)) return now + MINUTE / 2;
  const left = briefing?.remedies.size ? [...remediesFor({ ...briefing, attempts }).values()] : [];
  const times = left.flatMap((remedy) => (remedy.mode === 'enforce' ? remedy.notBefore : []));
  return times.length > 0 ? Math.max(now + MINUTE / 2, Math.min(...times)) : undefined;
}

/** Under the resource's lease, takes its reverting one attempt further. It is safe to ask at any time, any number of times. */
export async function advanceRevert(given: RevertContext, key: string, approval?: Approval): Promise<Progress> {
  const context = withRulesInForce(given);
  const { clock, leaseDuration } = context;
  const { progress, recheck } = await update<Ledger, { progress: Progress; recheck: boolean }>(
    context,
    ledgerKey(key),
    async (stored, checkpoint) => {
      const before = admit(stored ?? { attempts: [], approvals: [] }, approval);
      const briefing = await brief(context, key, before.attempts);
      const unproved = before.attempts.find(({ outcome, writtenAt }) => !outcome && (writtenAt || !briefing));
      const order = briefing && nextOrder(briefing, before, clock());
      // The timer brings back a worker that dies, sooner than the queue would.
      const save: Save = (ledger) => checkpoint(ledger, clock() + leaseDuration);
      let ledger: Ledger = { attempts: before.attempts, approvals: [] };
      if (unproved) ledger = withAttempt(before, await seekProof(context, unproved));
      else if (order) ledger = await follow(context, before, order, briefing, save);

      const last = ledger.attempts.at(-1);
      const isActive = unproved !== undefined || order !== undefined;
      const outcome = isActive ? (ledger.waiting ? 'waiting' : (last?.outcome ?? 'waiting')) : 'nothing-due';
      const hasNews = untold(ledger.attempts, briefing?.watch.finding).some((attempt) => attempt.outcome);
      const dueAt = nextDue(ledger, briefing, clock());
      return {
        value: dueAt === undefined && !last ? undefined : ledger,
        dueAt,
        expiresAt: clock() + KEEP_ATTEMPTS,
        result: {
          progress: { outcome, code: isActive ? (ledger.waiting ?? last)?.code : undefined },
          recheck: hasNews || ledger.waiting?.code === 'stale' || ledger.waiting?.lasting !== before.waiting?.lasting,
        },
      };
    },
  );
  if (recheck) await context.enqueue([{ task: 'verify', key }]);
  return progress;
}
