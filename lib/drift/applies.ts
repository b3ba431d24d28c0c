import { judgeCall } from '../attribution/call-risk.js';
import { isInReach } from '../attribution/hits.js';
import { termOf } from '../attribution/identifiers.js';
import { descriptionsOf, termsOf } from '../attribution/listing.js';
import { subjectIdentifiers } from '../attribution/subject.js';
import { hash } from '../digest.js';
import { type Intent, intentAt, intentKey } from '../indexing/intent.js';
import type { IndexedListing } from '../indexing/names.js';
import type { IndexStatus } from '../indexing/status.js';
import { settingsTouched } from '../kinds/calls.js';
import { kindNamed } from '../kinds/registry.js';
import { groupBy, unique, uniqueBy } from '../lists.js';
import type { WriteAlert } from '../notify/alert.js';
import { ownersOf } from '../owners/ownership.js';
import { type Judgement, judged, worstFirst } from '../risk.js';
import { mayBeOutsider, ruleBrokenBy } from '../rules/appliers.js';
import { nameKey, rowKey, STATUS_KEY } from '../store/keys.js';
import { type Step, update } from '../store/update.js';
import { DAY, HOUR, MINUTE } from '../time.js';
import { callerOf } from '../trail/actor.js';
import { parseCall } from '../trail/call.js';
import type { TrailRecord, Write } from '../trail/record.js';
import { changesApplied } from './applied.js';
import type { Outcome, RespondContext } from './context.js';
import type { ShownDifference } from './finding.js';
import type { Leads, Located } from './locate.js';
import { waitUntil } from './settling.js';

const MAX_REMEMBERED = 5000;

interface Call {
  write: Write;
  heardAt: number;
  /** Where the entries that it changed or made will be listed. */
  nameKeys: string[];
  /** By kind. */
  settings: Record<string, string[]>;
  judgement: Judgement;
}

/** One actor's calls that wait for a state to show which states they were applying. */
interface Apply {
  calls: Call[];
  /** Event ids, to know duplicates. */
  done: string[];
}

type Hit = { call: Call; listing: IndexedListing };

function hitsOf({ rulebook }: RespondContext, call: Call, listings: Map<string, IndexedListing[]>): Hit[] {
  const { write, nameKeys } = call;
  const changed = nameKeys
    .flatMap((key) => listings.get(key) ?? [])
    .filter((listing) => listing.changedAt >= Date.parse(write.time) && isInReach(listing, write));
  // A state that the actor may apply explains the call, and another may only have been refreshed meanwhile.
  return changed.every(({ state }) => ruleBrokenBy(rulebook.rules, write, state))
    ? changed.map((listing) => ({ call, listing }))
    : [];
}

async function changesOf(context: RespondContext, { call, listing }: Hit): Promise<ShownDifference[]> {
  const { write, settings } = call;
  const changes: ShownDifference[] = [];
  for (const { kind, ids } of descriptionsOf(listing)) {
    const touched = settings[kind] ?? [];
    const intents = await context.table.getMany<Intent>(
      touched.length > 0 ? ids.map((id) => intentKey({ kind, id })) : [],
    );
    const applied = { kind: kindNamed(kind), state: listing.state, settings: touched, time: Date.parse(write.time) };
    for (const intent of intents.values())
      changes.push(
        ...changesApplied({
          ...applied,
          intent: intentAt(intent, listing),
          account: write.account,
          digest: await context.digest(),
        }),
      );
  }
  return changes;
}

async function alertOn(context: RespondContext, hits: [Hit, ...Hit[]]): Promise<WriteAlert> {
  const [{ call, listing }] = hits;
  const found: ShownDifference[] = [];
  const compared = new Set<Call>();
  for (const hit of hits) {
    const changes = await changesOf(context, hit);
    if (changes.length > 0) compared.add(hit.call);
    found.push(...changes);
  }
  const changes = worstFirst(
    uniqueBy(found, ({ address, setting, expected, actual }) => JSON.stringify([address, setting, expected, actual])),
  );
  const uncompared = hits.flatMap((hit) => (compared.has(hit.call) ? [] : hit.call.judgement));
  const [worst = call.judgement] = worstFirst<Judgement>([...changes, ...uncompared]);
  const rule = ruleBrokenBy(context.rulebook.rules, call.write, listing.state);
  const reason = `Under ${rule?.name}, only ${rule?.appliers?.join(' or ')} may apply this state. ${worst.reason}`;
  return {
    type: 'write',
    cause: 'outside-pipeline',
    ...judged(worst.risk, `Applied outside the pipeline: ${worst.headline}`, reason),
    write: call.write,
    entries: uniqueBy(hits, (hit) => hit.listing.address).map(({ listing: { state, address, id } }) => ({
      state,
      address,
      id,
    })),
    parameters: [],
    changes,
    owners: ownersOf(
      context.ownership,
      hits.map((hit) => hit.listing),
      call.write.account,
    ),
  };
}

/** It waits for the last call's state, so that one apply makes one alert for each state. */
async function review(context: RespondContext, { calls, done }: Apply): Promise<Step<Apply, Outcome>> {
  const { table, clock } = context;
  const now = clock();
  const status = await table.get<IndexStatus>(STATUS_KEY);
  const waitOf = ({ heardAt, write }: Call): number | undefined =>
    waitUntil({ since: heardAt, write, account: write.account }, now, status);
  const [first, last] = [calls[0], calls.at(-1)];
  const dueAt = last && waitOf(last);
  if (first && dueAt !== undefined && now < first.heardAt + HOUR)
    return { value: { calls, done }, dueAt, result: 'waiting' };
  const left = calls.filter((call) => waitOf(call) !== undefined);
  const ripe = calls.filter((call) => !left.includes(call)).sort((a, b) => a.write.time.localeCompare(b.write.time));
  const listings = await table.getMany<IndexedListing[]>(ripe.flatMap(({ nameKeys }) => nameKeys));
  const alerts: WriteAlert[] = [];
  const hits = ripe.flatMap((call) => hitsOf(context, call, listings));
  for (const group of groupBy(hits, ({ listing }) => listing.state).values())
    alerts.push(await alertOn(context, group));
  return {
    value: { calls: left, done: [...done, ...ripe.map(({ write }) => write.eventId)].slice(-MAX_REMEMBERED) },
    dueAt: left.length > 0 ? now + MINUTE : undefined,
    expiresAt: now + 2 * DAY,
    alerts,
    result: alerts.length > 0 ? 'alerted' : 'explained',
  };
}

/** Which state a call belongs to shows only once that state is uploaded, so a doubtful apply's calls are kept till then. */
export async function noteApply(
  context: RespondContext,
  record: TrailRecord,
  leads: Leads,
  located: Located,
): Promise<Outcome> {
  const { write } = record;
  if (!mayBeOutsider(context.rulebook.rules, context.deployers, write)) return 'not-managed';
  const identifiers = [
    ...leads.calls.flatMap(({ targets }) => targets),
    ...subjectIdentifiers(parseCall(write.eventName), leads.mentions),
  ];
  const terms = [...identifiers.map(termOf), ...located.attributed.flatMap(termsOf)];
  const call: Call = {
    write,
    heardAt: context.clock(),
    // A new entry of a type that is not compared may be listed under any of the record's values.
    nameKeys: unique((terms.length > 0 ? terms : leads.terms).map(nameKey)),
    settings: Object.fromEntries(leads.calls.map(({ kind }) => [kind.name, settingsTouched(kind, record)])),
    judgement: judgeCall(record),
  };
  return update<Apply, Outcome>(context, rowKey('apply', hash(callerOf(write.actor))), (stored) => {
    const { calls = [], done = [] } = stored ?? {};
    const isKnown = done.includes(write.eventId) || calls.some((one) => one.write.eventId === write.eventId);
    return review(context, { calls: isKnown ? calls : [...calls, call], done });
  });
}

export function reviewApply(context: RespondContext, key: string): Promise<Outcome> {
  return update<Apply, Outcome>(context, key, async (stored) =>
    stored ? review(context, stored) : { value: undefined, result: 'nothing-due' },
  );
}
