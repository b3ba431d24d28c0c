import { isInReach } from '../attribution/hits.js';
import { termOf } from '../attribution/identifiers.js';
import { identifiersOf } from '../attribution/listing.js';
import { fitOf } from '../attribution/nouns.js';
import { noteHeard } from '../census/heard.js';
import { holdOn, identifiersOfSighting, isSubjectOf, nounsOf, type Sighting } from '../census/sighting.js';
import { hash } from '../digest.js';
import type { IndexedListing } from '../indexing/names.js';
import type { IndexStatus } from '../indexing/status.js';
import { unique } from '../lists.js';
import { assignFinding } from '../owners/assign.js';
import { nameKey, rowKey, STATUS_KEY, strayKey } from '../store/keys.js';
import { type Guarded, type Step, update } from '../store/update.js';
import { DAY, earliest, MINUTE, timeAt } from '../time.js';
import { parseCall } from '../trail/call.js';
import type { Write } from '../trail/record.js';
import { aged, alarmFor } from './ageing.js';
import { type ConsentRequest, consentNews, stillHolds, withConsent } from './consent.js';
import { mostNotable, type Outcome, type RespondContext } from './context.js';
import type { Ending } from './finding.js';
import { alertsFor, closeFinding, isOpen, KEEP_CLOSED } from './lifecycle.js';
import { advanceUnmanaged, isOver, type Listed, regionOf, type Unmanaged } from './unmanaged-finding.js';
import { windowsIn } from './windows.js';

/** The call is kept with what it named, since many things go by one term. Earlier releases kept the call alone. */
type Deletion = Write & { identifiers?: string[] };

/** What goes by one term and is in no state. Deletions are kept because they can be heard before the creation. */
export interface Stray {
  findings: string[];
  deletions: Deletion[];
}

/** How a listing shows that a finding is over. */
export interface Farewell {
  ending: Extract<Ending, 'deleted' | 'imported' | 'skipped'>;
  skippedBy?: string;
}

const KEEP_DELETIONS = 2 * DAY;
const LISTED = rowKey('unmanaged', 'listed', '');

function nameKeysOf(identifiers: readonly string[]): string[] {
  return unique(identifiers.map((identifier) => nameKey(termOf(identifier))));
}

export function strayKeysOf(identifiers: readonly string[]): string[] {
  return nameKeysOf(identifiers).map(strayKey);
}

/** The row of what a listing found first. */
export function listedKey({ kind, account, region, id }: Sighting): string {
  return LISTED + hash([kind, account, region, id].join());
}

export function isListedKey(key: string): boolean {
  return key.startsWith(LISTED);
}

/** The same for the calls that create and delete one sort of thing in one place. */
function sortOf(write: Write): string {
  return [write.account, regionOf(write), write.service, nounsOf(write).at(-1)].join('/');
}

function isEndedBy({ created, listed }: Unmanaged, deletion: Deletion): boolean {
  if (!listed) return sortOf(deletion) === sortOf(created) && deletion.time >= created.time;
  return deletion.time >= listed.time && isSubjectOf(listed, deletion, deletion.identifiers ?? []);
}

function isImported({ created, listed, identifiers }: Unmanaged, listings: readonly IndexedListing[]): boolean {
  const present = listings.filter(({ left }) => !left);
  if (listed) return holdOn(listed, present) !== undefined;
  return present.some(
    (listing) =>
      fitOf(listing, parseCall(created.eventName)).position >= 0 &&
      isInReach(listing, created) &&
      identifiersOf(listing).some((name) => identifiers.includes(name)),
  );
}

function ended(unmanaged: Unmanaged, farewell: Farewell, now: number, endedBy?: Write): Step<Unmanaged, Outcome> {
  const { finding } = unmanaged;
  const { ending, skippedBy } = farewell;
  const closed = closeFinding(isOpen(finding) ? { ...finding, skippedBy } : finding, ending, now, endedBy);
  return {
    value: { ...unmanaged, finding: closed.finding, over: true },
    expiresAt: now + KEEP_CLOSED,
    alerts: alertsFor(closed),
    result: closed.news ? 'closed' : 'not-managed',
  };
}

async function review(context: RespondContext, unmanaged: Unmanaged): Promise<Step<Unmanaged, Outcome>> {
  const { table, clock, rulebook } = context;
  const { identifiers } = unmanaged;
  const strays = await table.getMany<Guarded<Stray>>(strayKeysOf(identifiers));
  const listings = await table.getMany<IndexedListing[]>(nameKeysOf(identifiers));
  const deletion = [...strays.values()]
    .flatMap(({ content }) => content?.deletions ?? [])
    .find((one) => isEndedBy(unmanaged, one));
  const now = clock();
  if (deletion) {
    const { identifiers: _, ...write } = deletion;
    return ended(unmanaged, { ending: 'deleted' }, now, write);
  }
  if (isOver(unmanaged) || isImported(unmanaged, [...listings.values()].flat()))
    return ended(unmanaged, { ending: 'imported' }, now);
  // A state that cannot be read may hold it.
  if (!unmanaged.finding && !unmanaged.listed && (await table.get<IndexStatus>(STATUS_KEY))?.unreadable)
    return { value: unmanaged, dueAt: now + 5 * MINUTE, result: 'waiting' };
  const accepted = stillHolds(unmanaged.accepted, now);
  const standing = { ...unmanaged, accepted };
  const transition = aged(
    assignFinding(context.ownership, advanceUnmanaged(standing, rulebook.rules, await windowsIn(table), now)),
    rulebook.ageing,
    now,
  );
  const told = isOpen(transition.finding) ? (transition.quiet ? 'recorded' : 'alerted') : 'closed';
  return {
    value: { ...standing, finding: transition.finding },
    dueAt: earliest([alarmFor(transition.finding, now), timeAt(accepted?.until)]),
    alerts: alertsFor(transition),
    result: transition.news ? told : 'duplicate',
  };
}

async function reviseStrays(
  context: RespondContext,
  identifiers: readonly string[],
  change: (stray: Stray) => Stray,
): Promise<string[]> {
  const findings: string[] = [];
  for (const key of strayKeysOf(identifiers)) {
    await update<Stray, void>(context, key, async (stored) => {
      const now = context.clock();
      const recent = (stored?.deletions ?? []).filter(({ time }) => now - Date.parse(time) < KEEP_DELETIONS).slice(-50);
      const value = change({ findings: stored?.findings ?? [], deletions: recent });
      findings.push(...value.findings);
      return { value, expiresAt: value.findings.length > 0 ? undefined : now + KEEP_DELETIONS, result: undefined };
    });
  }
  return unique(findings);
}

/** Has a row woken when something of these names is deleted or indexed. Gives every row that is. */
function register(context: RespondContext, key: string, identifiers: readonly string[]): Promise<string[]> {
  return reviseStrays(context, identifiers, (stray) => ({ ...stray, findings: unique([...stray.findings, key]) }));
}

export async function noteCreation(context: RespondContext, created: Write, identifiers: string[]): Promise<Outcome> {
  const key = rowKey('unmanaged', sortOf(created), hash(identifiers.join()));
  const others = await register(context, key, identifiers);
  const rows = await context.table.getMany<Guarded<Unmanaged>>(others.filter(isListedKey));
  const [listed] =
    [...rows].find(
      ([, { content: row }]) => row?.listed && !isOver(row) && isSubjectOf(row.listed, created, identifiers),
    ) ?? [];
  if (!listed) await noteHeard(context, created, key);
  return update<Unmanaged, Outcome>(context, listed ?? key, (stored) => {
    const isNew = !stored || (isOver(stored) && (stored.created?.time ?? '') < created.time);
    return review(context, isNew ? { created, identifiers } : { ...stored, created: stored.created ?? created });
  });
}

/** Opens the finding on what a listing found. */
export async function noteSighting(context: RespondContext, listed: Listed): Promise<Outcome> {
  const [key, identifiers] = [listedKey(listed), identifiersOfSighting(listed)];
  await register(context, key, identifiers);
  return update<Unmanaged, Outcome>(context, key, (stored) =>
    review(context, !stored || isOver(stored) ? { listed, identifiers } : stored),
  );
}

export function endUnmanaged(context: RespondContext, key: string, farewell: Farewell): Promise<Outcome> {
  return update<Unmanaged, Outcome>(context, key, async (stored) =>
    stored ? ended(stored, farewell, context.clock()) : { value: undefined, result: 'nothing-due' },
  );
}

export function reviewUnmanaged(
  context: RespondContext,
  key: string,
  requests: readonly ConsentRequest[] = [],
): Promise<Outcome> {
  return update<Unmanaged, Outcome>(context, key, async (stored) => {
    if (!stored) return { value: undefined, result: 'nothing-due' };
    let consented = stored;
    for (const request of requests) {
      const finding = withConsent(consented.finding, request, context.clock());
      if (finding)
        consented = { ...consented, finding, ...(request.event === 'accepted' && { accepted: request.consent }) };
    }
    const step = await review(context, consented);
    return consented === stored || step.alerts?.length
      ? step
      : { ...step, alerts: alertsFor(consentNews(step.value?.finding)) };
  });
}

export async function noteDeletion(context: RespondContext, deleted: Write, identifiers: string[]): Promise<Outcome> {
  const findings = await reviseStrays(context, identifiers, (stray) => ({
    ...stray,
    deletions: [...stray.deletions, { ...deleted, identifiers }],
  }));
  const outcomes: Outcome[] = [];
  for (const key of findings) outcomes.push(await reviewUnmanaged(context, key));
  return mostNotable(
    outcomes.filter((outcome) => outcome === 'closed'),
    'not-managed',
  );
}
