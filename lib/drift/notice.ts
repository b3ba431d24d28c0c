import { isInReach } from '../attribution/hits.js';
import { hash } from '../digest.js';
import type { IndexedListing } from '../indexing/names.js';
import type { IndexStatus } from '../indexing/status.js';
import { canonical } from '../json.js';
import type { WriteAlert } from '../notify/alert.js';
import { atLeast } from '../risk.js';
import { rowKey, STATUS_KEY } from '../store/keys.js';
import { type Step, update } from '../store/update.js';
import { DAY } from '../time.js';
import { isManual, mayBeApply } from '../trail/actor.js';
import type { Outcome, RespondContext } from './context.js';
import { waitUntil } from './settling.js';

/** A write that is reported by itself, since there is nothing to compare. */
interface Notice {
  /** Absent once it is sent or explained. The row stays for a while, to know duplicates. */
  waiting?: { alert: WriteAlert; heardAt: number; nameKeys: string[] };
}

type NoticeStep = Step<Notice, Outcome>;

function settled(result: Outcome, now: number, alerts: WriteAlert[] = []): NoticeStep {
  return { value: {}, expiresAt: now + 2 * DAY, alerts, result };
}

/** An apply's write is explained when an entry that its record names is added, changed or removed afterwards. */
async function review({ table, clock }: RespondContext, waiting: NonNullable<Notice['waiting']>): Promise<NoticeStep> {
  const { alert, heardAt, nameKeys } = waiting;
  const status = await table.get<IndexStatus>(STATUS_KEY);
  const listings = [...(await table.getMany<IndexedListing[]>(nameKeys)).values()].flat();
  const changes =
    alert.cause === 'unknown-target'
      ? [status?.changedAt ?? 0]
      : listings
          .filter((listing) => isInReach(listing, { ...alert.write, region: undefined }))
          .map(({ changedAt }) => changedAt);
  const now = clock();
  if (changes.some((changedAt) => changedAt >= Date.parse(alert.write.time))) return settled('explained', now);
  const dueAt = waitUntil(heardAt, now, status);
  return dueAt === undefined ? settled('alerted', now, [alert]) : { value: { waiting }, dueAt, result: 'waiting' };
}

/** A program repeats itself, so below high risk one notice a day stands for its same call on the same entries. */
function noticeKey({ write, risk, entries }: WriteAlert): string {
  const { actor, eventId, eventName, time } = write;
  if (isManual(actor) || mayBeApply(actor) || atLeast(risk, 'high')) return rowKey('notice', eventId);
  return rowKey('notice', hash(canonical([actor.role ?? actor.arn, eventName, entries, time.slice(0, 10)])));
}

/** Given `nameKeys`, a write that looks like an apply's first waits for a state to explain it. */
export function giveNotice(context: RespondContext, alert: WriteAlert, nameKeys?: string[]): Promise<Outcome> {
  return update<Notice, Outcome>(context, noticeKey(alert), async (stored) => {
    const now = context.clock();
    if (stored?.waiting) return review(context, stored.waiting);
    if (stored) return settled('duplicate', now);
    return nameKeys && mayBeApply(alert.write.actor)
      ? review(context, { alert, heardAt: now, nameKeys })
      : settled('alerted', now, [alert]);
  });
}

export function reviewNotice(context: RespondContext, key: string): Promise<Outcome> {
  return update<Notice, Outcome>(context, key, async (stored) =>
    stored?.waiting ? review(context, stored.waiting) : settled('nothing-due', context.clock()),
  );
}
