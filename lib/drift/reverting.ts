import type { IndexStatus } from '../indexing/status.js';
import type { Lock } from '../locks/lock.js';
import { readLocks } from '../locks/tables.js';
import { findingAlert } from '../notify/alert.js';
import { type Ledger, ledgerOf, type RevertReport } from '../revert/ledger.js';
import { offersOf } from '../revert/offers.js';
import { untold } from '../revert/outcomes.js';
import { type Grounds, inMode, type Remedies, remediesFor } from '../revert/remedy.js';
import { lockInTheWay, lockSubject } from '../revert/waits.js';
import type { Step } from '../store/update.js';
import { shellWord } from '../text.js';
import { MINUTE } from '../time.js';
import type { Advice } from './advice.js';
import type { RespondContext } from './context.js';
import { isOpen } from './lifecycle.js';
import type { Tracked } from './watch.js';
import { planRead, type Watch, watchKey } from './watch.js';

/** A request that gets no outcome is made again after this long. */
const ASK_AGAIN_AFTER = 10 * MINUTE;

export async function ledgerFor({ table, reverter }: RespondContext, { resource, finding }: Watch): Promise<Ledger> {
  return (reverter && finding && (await ledgerOf(table, watchKey(resource)))) || { attempts: [], approvals: [] };
}

export interface Found extends Omit<Grounds, 'rulebook' | 'digest' | 'attempts'> {
  watch: Watch;
  ledger: Ledger;
  status?: IndexStatus;
  /** Those that a glance at its states showed. */
  locks: readonly Lock[];
}

/** An alert must not say "now" of a revert that will meet a lock, and a table's may be newer than the last poll. */
async function lockAhead({ aws }: RespondContext, wanted: Tracked[], found: Found): Promise<Lock | undefined> {
  const { lockTables = [], locks: seen = [] } = found.status ?? {};
  const states = found.claims.map(({ state }) => state);
  const polled = (table: string): Lock[] => seen.filter((lock) => lock.table === table && !lock.until);
  const inTables = await Promise.all(
    lockTables.map((table) => readLocks(aws, table, states).catch(() => polled(table))),
  );
  const elsewhere = seen.filter(({ table, until }) => table && !until && !lockTables.includes(table));
  return lockInTheWay({ seen, present: [...found.locks, ...inTables.flat(), ...elsewhere] }, wanted, found);
}

export async function adviceFor(context: RespondContext, found: Found): Promise<Advice> {
  const { rulebook, stack, region } = context;
  const { watch, ledger } = found;
  const digest = await context.digest();
  const remedies = remediesFor({ ...found, attempts: ledger.attempts, rulebook, digest });
  const enforced = inMode(remedies, 'enforce');
  const lock = enforced.length > 0 ? await lockAhead(context, enforced, found) : undefined;
  return {
    remedies,
    dryRun: rulebook.dryRun,
    heldBy: ledger.waiting?.lasting ?? (lock && lockSubject(lock)),
    hasLasted: ledger.waiting?.lasting !== undefined,
    offersFor(finding) {
      const [approval, wideningApproval] = offersOf(remedies, watch, finding, digest).map(({ plan, widens }) => ({
        plan,
        command: `drift-responder approve ${finding} --plan ${plan} --stack ${shellWord(stack)} --region ${region}`,
        widens,
      }));
      return { approval, wideningApproval };
    },
  };
}

/** Whether a finding that looks undone may be a revert's work, with its outcome still to come. */
export async function awaitsOutcome(context: RespondContext, watch: Watch): Promise<boolean> {
  if (!isOpen(watch.finding) || watch.differences.some(({ reported }) => reported)) return false;
  return untold((await ledgerFor(context, watch)).attempts, watch.finding).length > 0;
}

export function withFollowUps(watch: Watch, remedies: Remedies, now: number): Watch {
  let { rereads } = watch;
  for (const [{ setting, cause }, remedy] of remedies) {
    if (remedy.mode !== 'enforce') continue;
    // The alert promised a revert, so a record that never comes has to be told in time.
    if (!cause && remedy.notBefore > now) rereads = planRead(rereads, remedy.notBefore, [setting]);
    const isPlanned = rereads.some(({ at, settings }) => at > remedy.notBefore && settings.includes(setting));
    if (!isPlanned) rereads = planRead(rereads, Math.max(now, remedy.notBefore) + ASK_AGAIN_AFTER, [setting]);
  }
  return { ...watch, rereads };
}

/** An outcome's alert carries the finding as the check left it, so it stands for that check's own alert too. */
export function announcing<Result>(step: Step<Watch, Result>, reports: readonly RevertReport[]): Step<Watch, Result> {
  const finding = step.value?.finding;
  if (!finding || reports.length === 0) return step;
  const others = (step.alerts ?? []).filter(({ type }) => type !== 'finding');
  return { ...step, alerts: [...reports.map((revert) => ({ ...findingAlert(finding), revert })), ...others] };
}
