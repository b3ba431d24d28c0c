import { isInReach } from '../attribution/hits.js';
import { termOf } from '../attribution/identifiers.js';
import { identifiersOf } from '../attribution/listing.js';
import { fitOf } from '../attribution/nouns.js';
import { GLOBAL_SERVICES } from '../aws/partition.js';
import { hash } from '../digest.js';
import type { IndexedListing } from '../indexing/names.js';
import { unique } from '../lists.js';
import { findingAlert } from '../notify/alert.js';
import { nameKey, rowKey, strayKey } from '../store/keys.js';
import { type Guarded, type Step, update } from '../store/update.js';
import { plain } from '../text.js';
import { DAY, iso } from '../time.js';
import { parseCall } from '../trail/call.js';
import type { Write } from '../trail/record.js';
import { mostNotable, type Outcome, type RespondContext } from './context.js';
import type { Finding } from './finding.js';
import { closeFinding, isOpen, KEEP_CLOSED } from './lifecycle.js';
import { judgeCreation } from './unlocated.js';

interface Unmanaged {
  created: Write;
  identifiers: string[];
  finding?: Finding;
}

/** What goes by one term and is in no state. Deletions are kept because they can be heard before the creation. */
export interface Stray {
  findings: string[];
  deletions: Write[];
}

const KEEP_DELETIONS = 2 * DAY;

function nameKeysOf(identifiers: readonly string[]): string[] {
  return unique(identifiers.map((identifier) => nameKey(termOf(identifier))));
}

export function strayKeysOf(identifiers: readonly string[]): string[] {
  return nameKeysOf(identifiers).map(strayKey);
}

function nounsOf({ eventName }: Write): string[] {
  return parseCall(eventName).nouns.filter((noun) => noun !== 'deletion');
}

function regionOf({ service, region }: Write): string | undefined {
  return GLOBAL_SERVICES.includes(service) ? undefined : region;
}

/** The same for the calls that create and delete one sort of thing in one place. */
function sortOf(write: Write): string {
  return [write.account, regionOf(write), write.service, nounsOf(write).at(-1)].join('/');
}

function openFinding({ created, identifiers }: Unmanaged, now: number): Finding {
  const judgement = judgeCreation(created);
  const label = `${created.service} ${nounsOf(created).join(' ')}`;
  const [id = ''] = identifiers;
  return {
    id: hash(created.eventId).slice(0, 12),
    status: 'unmanaged',
    stage: 'open',
    risk: judgement.risk,
    peakRisk: judgement.risk,
    resource: { label, id, account: created.account, region: regionOf(created) },
    differences: [
      {
        ...judgement,
        state: '',
        address: '',
        setting: 'existence',
        label,
        expected: null,
        actual: identifiers.map(plain).join('\n'),
        cause: created,
      },
    ],
    history: [{ time: iso(now), event: 'opened' }],
  };
}

async function review({ table, clock }: RespondContext, unmanaged: Unmanaged): Promise<Step<Unmanaged, Outcome>> {
  const { created, identifiers, finding } = unmanaged;
  const strays = await table.getMany<Guarded<Stray>>(strayKeysOf(identifiers));
  const listings = await table.getMany<IndexedListing[]>(nameKeysOf(identifiers));
  const deletion = [...strays.values()]
    .flatMap(({ content }) => content?.deletions ?? [])
    .find((write) => sortOf(write) === sortOf(created) && write.time >= created.time);
  const imported = [...listings.values()].flat().some((listing) => {
    const sameSort = fitOf(listing, parseCall(created.eventName)).position >= 0;
    return (
      !listing.left &&
      sameSort &&
      isInReach(listing, created) &&
      identifiersOf(listing).some((name) => identifiers.includes(name))
    );
  });
  const now = clock();
  if (deletion || imported) {
    const { finding: closed, news } = closeFinding(finding, deletion ? 'deleted' : 'imported', now, deletion);
    const alerts = closed && news ? [findingAlert(closed)] : [];
    return {
      value: { ...unmanaged, finding: closed },
      expiresAt: now + KEEP_CLOSED,
      alerts,
      result: news ? 'closed' : 'not-managed',
    };
  }
  if (finding)
    return { value: unmanaged, expiresAt: isOpen(finding) ? undefined : now + KEEP_CLOSED, result: 'duplicate' };
  const opened = openFinding(unmanaged, now);
  return { value: { ...unmanaged, finding: opened }, alerts: [findingAlert(opened)], result: 'alerted' };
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

export async function noteCreation(context: RespondContext, created: Write, identifiers: string[]): Promise<Outcome> {
  const key = rowKey('unmanaged', sortOf(created), hash(identifiers.join()));
  await reviseStrays(context, identifiers, (stray) => ({ ...stray, findings: unique([...stray.findings, key]) }));
  return update<Unmanaged, Outcome>(context, key, (stored) => {
    const isNew = !stored || (!isOpen(stored.finding) && stored.created.time < created.time);
    return review(context, isNew ? { created, identifiers } : stored);
  });
}

export function reviewUnmanaged(context: RespondContext, key: string): Promise<Outcome> {
  return update<Unmanaged, Outcome>(context, key, async (stored) =>
    stored ? review(context, stored) : { value: undefined, result: 'nothing-due' },
  );
}

export async function noteDeletion(context: RespondContext, deleted: Write, identifiers: string[]): Promise<Outcome> {
  const findings = await reviseStrays(context, identifiers, (stray) => ({
    ...stray,
    deletions: [...stray.deletions, deleted],
  }));
  const outcomes: Outcome[] = [];
  for (const key of findings) outcomes.push(await reviewUnmanaged(context, key));
  return mostNotable(
    outcomes.filter((outcome) => outcome === 'closed'),
    'not-managed',
  );
}
