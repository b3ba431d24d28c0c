import type { Listing } from '../attribution/listing.js';
import { safeParameters } from '../attribution/parameters.js';
import { subjectIdentifiers } from '../attribution/subject.js';
import { judgeSelfTampering } from '../attribution/tampering.js';
import { DriftError } from '../errors.js';
import { type IndexedListing, matchable } from '../indexing/names.js';
import type { IndexStatus } from '../indexing/status.js';
import { touchesAll } from '../kinds/calls.js';
import type { Kind, Resource } from '../kinds/kind.js';
import { unique } from '../lists.js';
import type { WriteAlert } from '../notify/alert.js';
import { assignWrite } from '../owners/assign.js';
import { applyCommands } from '../revert/apply-hint.js';
import { isReverters } from '../revert/request.js';
import { type Judgement, judged } from '../risk.js';
import { nameKey, STATUS_KEY } from '../store/keys.js';
import { CLOUDFORMATION, isDeployer, isManual, isPerson, mayBeApply } from '../trail/actor.js';
import { parseCall } from '../trail/call.js';
import { whyHarmless } from '../trail/noise.js';
import type { TrailRecord } from '../trail/record.js';
import { noteApply } from './applies.js';
import { noteEmergency } from './break-glass.js';
import { check } from './check.js';
import type { CheckResult } from './check-step.js';
import { entryOf } from './compare.js';
import { mostNotable, type Outcome, type RespondContext } from './context.js';
import { unexplainedBy } from './delegated.js';
import { callerKeys, deployedEntries, isFirstDeployment, isStacksOwnRole } from './deployments.js';
import { keepEarly } from './early-writes.js';
import { type Leads, type Located, leadsOf, locate } from './locate.js';
import { giveNotice } from './notice.js';
import { triage } from './triage.js';
import { judgeCreation } from './unlocated.js';
import { noteCreation, noteDeletion, strayKeysOf } from './unmanaged.js';
import { type HeardWrite, hear, watchKey } from './watch.js';

export interface Decision {
  outcome: Outcome;
  /** Ids of the resources, and addresses of the entries, that the write concerned. */
  concerns: string[];
}

function writeAlert(
  { ownership }: RespondContext,
  record: TrailRecord,
  cause: WriteAlert['cause'],
  judgement: Judgement,
  listings: readonly Listing[] = [],
): WriteAlert {
  const entries = listings.map((listing) => ({ ...entryOf(listing), id: listing.id }));
  const alert: WriteAlert = {
    type: 'write',
    cause,
    ...judgement,
    write: record.write,
    entries,
    parameters: safeParameters(record, listings),
    apply: entries.length > 0 ? applyCommands(entries) : undefined,
  };
  return assignWrite(ownership, alert, listings);
}

async function reportUncompared(
  context: RespondContext,
  record: TrailRecord,
  leads: Leads,
  located: Located,
  { status, looksLikeApply }: { status: IndexStatus; looksLikeApply: boolean },
): Promise<Outcome> {
  const { write } = record;
  const verdict = triage(record, leads, located, { rules: context.rulebook.rules, deployers: context.deployers });
  if (verdict.is === 'notice') {
    const alert = writeAlert(context, record, verdict.cause, verdict.judgement, verdict.listings);
    // No state can explain a kind's call whose target is unknown, and no apply makes one that large.
    const isBeyondState = verdict.cause === 'unknown-target' && leads.calls.length > 0;
    const watchKeys = located.resources.map(({ resource }) => watchKey({ account: context.account, ...resource }));
    const explainers = { nameKeys: leads.terms.map(nameKey), watchKeys };
    return giveNotice(context, alert, isBeyondState ? undefined : explainers, looksLikeApply);
  }
  if (verdict.is !== 'creation') return verdict.is;
  const outcome = await noteCreation(context, write, verdict.identifiers);
  if (status.unreadable === 0) return outcome;
  const headline = `Creation not checked (${write.eventName})`;
  const reason = `Some states cannot be read, so there is no telling whether one of them holds ${verdict.identifiers[0]}. If none does, a finding follows once they can.`;
  return giveNotice(
    context,
    writeAlert(context, record, 'unchecked', judged(judgeCreation(write).risk, headline, reason)),
  );
}

/** Takes one CloudTrail record to a decision. */
export async function respond(context: RespondContext, record: TrailRecord): Promise<Decision> {
  const harmless = whyHarmless(record);
  const { write } = record;
  if (harmless !== 'failed' && harmless !== 'read-only') await noteEmergency(context, write);
  // Emptying a queue changes no configuration, but emptying the responder's own loses writes.
  if (harmless && (harmless === 'failed' || write.eventName !== 'PurgeQueue'))
    return { outcome: harmless, concerns: [] };
  const leads = leadsOf(record);
  const byDeployer = isDeployer(write.actor, context.deployers);
  const tampering =
    byDeployer && write.actor.via === CLOUDFORMATION
      ? undefined
      : judgeSelfTampering(record, leads.mentions, context.ownNames);
  if (tampering)
    return { outcome: await giveNotice(context, writeAlert(context, record, 'tampering', tampering)), concerns: [] };

  if (harmless) return { outcome: harmless, concerns: [] };

  const call = parseCall(write.eventName);
  const deleted = call.effect === 'delete' ? subjectIdentifiers(call, leads.mentions) : [];
  const [nameKeys, strayKeys] = [leads.terms.map(nameKey), strayKeysOf(deleted)];
  const rows = await context.table.getMany<unknown>([STATUS_KEY, ...nameKeys, ...strayKeys, ...callerKeys(write)]);
  const status = rows.get(STATUS_KEY) as IndexStatus | undefined;
  if (!status) throw new DriftError('busy', 'the first indexing has not finished; the message will be tried again');
  if (isFirstDeployment(record, status)) return { outcome: 'explained', concerns: [] };
  const under = (keys: string[]): IndexedListing[] =>
    matchable(
      keys.flatMap((key) => (rows.get(key) ?? []) as IndexedListing[]),
      context.clock(),
    );
  const listings = under(nameKeys);
  // The index may be from before a kind was switched off.
  const calls = leads.calls.filter(({ kind }) => !context.rulebook.kindsOff?.includes(kind.name));
  const located = locate(record, { ...leads, calls }, listings);

  const byReverter = isReverters(write, context.reverter) || undefined;
  const outcomes: Outcome[] = [await noteApply(context, record, leads, located)];
  const heardAs = async (kind: Kind): Promise<HeardWrite> => ({
    ...hear(kind, record, byDeployer, context.clock(), await context.digest()),
    byReverter,
    rulebook: context.rulebook.version,
  });
  const checked = async (kind: Kind, resource: Resource): Promise<CheckResult> => {
    const heard = await heardAs(kind);
    const result = await check(
      context,
      { ...resource, account: resource.account ?? context.account },
      { by: 'write', heard },
    );
    outcomes.push(result.outcome);
    return result;
  };
  if (isPerson(write.actor) && located.resources.length + located.attributed.length === 0)
    for (const { kind, targets } of calls)
      if (!touchesAll(kind, record)) await keepEarly(context, kind.name, targets, await heardAs(kind));
  const uncompared: Listing[] = [];
  for (const { kind, resource } of located.resources)
    if ((await checked(kind, resource)).unchecked.length > 0)
      uncompared.push(...deployedEntries(write, resource, listings));
  const attributed = unique([...uncompared, ...(await unexplainedBy(checked, located.attributed, write))]);
  const looksLikeApply = mayBeApply(write.actor) || isStacksOwnRole(write, under(callerKeys(write)));
  // A write that ends a finding was compared after all, with what state said before it absorbed the drift.
  const isFullyCompared =
    outcomes.includes('closed') && !call.tagging && !located.resources.some(({ setsMore }) => setsMore);
  // A revert repeats the live values of whatever else its call must carry.
  const isOwnRevert = byReverter && located.resources.some(({ compared }) => compared);
  const isTold = attributed.length === 0 && located.attributed.length > 0;
  if (!isFullyCompared && !isOwnRevert && !isTold)
    outcomes.push(
      await reportUncompared(context, record, leads, { ...located, attributed }, { status, looksLikeApply }),
    );
  const concerns = [
    ...located.resources.map(({ resource }) => resource.id),
    ...located.attributed.map(({ address }) => address),
  ];
  if (
    strayKeys.some((key) => rows.has(key)) ||
    (deleted.length > 0 && concerns.length === 0 && isManual(write.actor))
  ) {
    outcomes.push(await noteDeletion(context, write, deleted));
  }
  return { outcome: mostNotable(outcomes, 'not-managed'), concerns };
}
