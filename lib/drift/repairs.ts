import { hash } from '../digest.js';
import type { StateVersion } from '../indexing/status.js';
import type { WriteAlert } from '../notify/alert.js';
import { atLeast, type Risk } from '../risk.js';
import type { EntryRef } from '../state/entry.js';
import { rowKey } from '../store/keys.js';
import { type Guarded, type Store, update } from '../store/update.js';
import { DAY, MINUTE } from '../time.js';
import { parseCall } from '../trail/call.js';
import type { Watch } from './watch.js';

/** The writes on one entry that people were told an apply would put back. */
interface Advised {
  writes: { eventName: string; risk: Risk; time: number }[];
  /** When the apply that answered them made its first call. */
  appliedAt?: number;
}

const KEEP = 90 * DAY;
const MAX_WRITES = 20;
/** One apply's calls on one entry. */
const RUN_LENGTH = 30 * MINUTE;

function keyOf({ state, address }: EntryRef): string {
  return rowKey('advised', hash(`${state} ${address}`));
}

/** Notes that an alert has recommended an apply. */
export async function noteAdvice(store: Store, { apply, entries, write, risk }: WriteAlert): Promise<void> {
  // Otherwise one call with Terraform's user agent would excuse the next.
  if (!apply || (write.actor.origin === 'iac' && !write.actor.via)) return;
  const advised = { eventName: write.eventName, risk, time: Date.parse(write.time) };
  for (const entry of entries)
    await update<Advised, void>(store, keyOf(entry), async (stored) => ({
      value: { writes: [...(stored?.appliedAt ? [] : (stored?.writes ?? [])), advised].slice(-MAX_WRITES) },
      expiresAt: store.clock() + KEEP,
      result: undefined,
    }));
}

async function endedFinding({ table }: Store, watchKeys: readonly string[], time: number): Promise<boolean> {
  const rows = await table.getMany<Guarded<Watch>>(watchKeys);
  return [...rows.values()].some(({ content }) => {
    const { ending, history = [], endedBy } = content?.finding ?? {};
    const [opened, closed] = [history[0], history.at(-1)].map((event) => Date.parse(event?.time ?? ''));
    const wasByPerson = endedBy !== undefined && endedBy.actor.origin !== 'iac';
    return (
      ending === 'undone' && !wasByPerson && Number(opened) <= time + MINUTE && Number(closed) >= time - 2 * MINUTE
    );
  });
}

/**
 * Whether a call that looks like Terraform's is from the apply that an alert recommended. Such an apply leaves the entry as
 * it was, and may not even upload its state. So each alert excuses one run, for calls that could undo what it told of.
 */
export async function isRepair(store: Store, alert: WriteAlert, watchKeys: readonly string[]): Promise<boolean> {
  const { write, entries, risk, cause } = alert;
  const time = Date.parse(write.time);
  if (cause !== 'not-compared' || write.actor.origin !== 'iac' || write.actor.via || entries.length === 0) return false;
  if (await endedFinding(store, watchKeys, time)) return true;
  const rows = await store.table.getMany<unknown>(entries.flatMap((one) => [keyOf(one), rowKey('state', one.state)]));
  const subjectOf = (eventName: string): string => parseCall(eventName).nouns.join();
  const answered = entries.filter((entry) => {
    const { writes = [], appliedAt = time } = (rows.get(keyOf(entry)) as Guarded<Advised> | undefined)?.content ?? {};
    const { readAt = 0 } = (rows.get(rowKey('state', entry.state)) as StateVersion | undefined) ?? {};
    // With no new version to show for it, a grave call must be of the sort that was reported.
    const couldUndo = (one: Advised['writes'][number]): boolean =>
      one.time <= time &&
      (readAt >= time ||
        subjectOf(one.eventName) === subjectOf(write.eventName) ||
        (atLeast(one.risk, risk) && !atLeast(risk, 'high')));
    return Math.abs(time - appliedAt) < RUN_LENGTH && writes.some(couldUndo);
  });
  for (const entry of answered)
    await update<Advised, void>(store, keyOf(entry), async (stored) => ({
      value: stored && { ...stored, appliedAt: stored.appliedAt ?? time },
      expiresAt: store.clock() + DAY,
      result: undefined,
    }));
  return answered.length > 0;
}
