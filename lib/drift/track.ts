import type { Claim } from '../indexing/claims.js';
import { departed, type Intent, MOVE_WAIT } from '../indexing/intent.js';
import { isServiceWork } from '../kinds/service-work.js';
import { uniqueBy } from '../lists.js';
import type { SeenLock } from '../locks/lock.js';
import { isCopy } from '../revert/prospect.js';
import { isPerson } from '../trail/actor.js';
import { isRunsOwn, outlasting } from './agreement.js';
import { editsThrough, withEditors } from './authors.js';
import { causeOf, isDirect, timeOf } from './causes.js';
import {
  type Comparison,
  type Correction,
  compareSetting,
  type Difference,
  declarersOf,
  deletion,
  EXISTENCE,
  fingerprintOf,
  liveByKey,
  sameItem,
  statedFor,
} from './compare.js';
import { isSeldomInline, undeclaredKeys, withKnownInline } from './inline.js';
import type { Observation, SettingRead } from './observe.js';
import { historyOf, isExcused, type Tracked, type Watch } from './watch.js';

export interface TrackContext extends Comparison {
  intent: Intent;
  locks: readonly SeenLock[];
  now: number;
}

export interface Tracking extends Pick<Watch, 'differences' | 'corrections' | 'reads' | 'inline'> {
  /** Whether a reported difference ended because state changed, with live as it was. */
  stateAgreed: boolean;
}

function isSame(a: Difference, b: Difference): boolean {
  return a.setting === b.setting && a.key === b.key && sameItem(a.actual, b.actual);
}

function foundationOf(earlier: Tracked | undefined): string | undefined {
  if (!earlier?.actual) return undefined;
  // Going back to state would undo what was allowed, such as a pipeline's last release.
  if (earlier.spared || earlier.skippedBy !== undefined) return 'other';
  const { cause, builtOn = cause?.rulebook } = earlier;
  return (
    (cause && isPerson(cause.write.actor) && !cause.byDeployer && builtOn === cause.rulebook && builtOn) || 'other'
  );
}

function follow(
  difference: Difference,
  known: readonly Tracked[],
  watch: Watch,
  { kind, now, digest }: TrackContext,
): Tracked {
  const before = known.find((other) => isSame(other, difference));
  const read = watch.reads[difference.setting];
  const earlier = known.find(({ setting, key }) => setting === difference.setting && key === difference.key);
  const delegated = earlier?.skippedBy === undefined ? undefined : earlier.cause;
  const tracked: Tracked = before
    ? { ...difference, ...historyOf(before) }
    : {
        ...difference,
        firstSeen: now,
        absentAt: read?.at,
        builtOn: foundationOf(earlier),
        edits: difference.actual && editsThrough(earlier),
        spent: delegated && { eventId: delegated.write.eventId, time: timeOf(delegated) },
        ref: read?.refs.find(([key]) => key === difference.key)?.[1],
      };
  const cause = causeOf(tracked, watch.writes, digest);
  if (isServiceWork(kind.name, difference, cause?.write.actor))
    return { ...tracked, cause, byDesign: true, reported: undefined, succeedsReported: undefined };
  const succeeds = (other: Tracked): boolean => difference.setting === EXISTENCE || other.key === difference.key;
  const succeedsReported =
    !difference.byDesign && known.some((other) => succeeds(other) && (other.reported || other.succeedsReported));
  return withEditors({ ...tracked, cause, succeedsReported: succeedsReported || undefined }, watch.writes, digest);
}

/** The claims as they stood at a time, as far as history shows. */
function claimsAt({ claims, past }: Intent, time: number): Claim[] {
  return uniqueBy<Claim>(
    [...past.filter(({ replacedAt }) => replacedAt >= time), ...claims],
    ({ identity }) => identity,
  );
}

/** Drift that state absorbed before its write was heard. Such a write must be the last that can have caused it. */
function absorbedUnseen({ name, setting, items }: SettingRead, watch: Watch, context: TrackContext): Tracked[] {
  const unanswered = watch.writes.filter((heard) => !heard.answered && !heard.byDeployer && name in heard.effects);
  return unanswered.flatMap((heard) => {
    if (!context.intent.past.some(({ replacedAt }) => replacedAt >= timeOf(heard))) return [];
    return compareSetting(name, setting, items, { ...context, claims: claimsAt(context.intent, timeOf(heard)) })
      .map((difference): Tracked => ({ ...difference, firstSeen: context.now }))
      .filter((difference) => causeOf(difference, watch.writes, context.digest) === heard)
      .map((difference) => ({ ...difference, firstSeen: timeOf(heard), cause: heard }));
  });
}

/** The keys of the items that a parent has of its own beside its parts. Undefined where it has none of those, or nothing shows it. */
function inlineIn({ name, setting, items }: SettingRead, watch: Watch, context: TrackContext): string[] | undefined {
  const { claims, intent, locks, now, digest } = context;
  const undeclared = setting.parts === 'items' ? undeclaredKeys(name, claims) : undefined;
  if (!undeclared) return undefined;
  const known = withKnownInline(claims, watch.inline).find(({ main }) => main)?.inline?.[name];
  if (!known) {
    const drift = compareSetting(name, setting, items, context).map(({ key }) => key);
    const live = liveByKey(name, setting, items, context);
    const tolerated = undeclared.filter((key) => live.has(key) && !drift.includes(key));
    return tolerated.length > 0 ? tolerated : undefined;
  }
  // Code that has some items inline can add more, so its copy agreeing is then like any parent's.
  const agreement = { intent, writes: watch.writes, locks, now };
  const mayBeAdded = (one: Tracked): boolean => {
    const difference = { ...one, cause: causeOf(one, watch.writes, digest) };
    if (claims.some(isSeldomInline)) return isRunsOwn(difference, agreement);
    return difference.cause !== undefined || (one.reported === true && !one.prospect?.inCopy);
  };
  const added = known.length > 0 ? watch.differences.filter((one) => one.setting === name && mayBeAdded(one)) : [];
  return undeclared.filter((key) => known.includes(key) || added.some((one) => one.key === key));
}

function trackSetting(read: SettingRead, watch: Watch, context: TrackContext): Omit<Tracking, 'reads' | 'inline'> {
  const { name, setting, items } = read;
  const { claims, intent, now } = context;
  const { byKey } = statedFor(name, setting, claims);
  const stated = (key: string): Correction['stated'] => byKey.get(key)?.[0]?.item;
  const live = liveByKey(name, setting, items, context);
  // A refresh can rewrite any entry, but only code can add one, or change an exact one.
  const declaredSince = (key: string, time: number): boolean =>
    claims.some(({ main, exact, since, settings }) => {
      const declared = settings[name];
      return (
        ((exact && setting.parts !== 'whole') || (!main && since > time)) &&
        Array.isArray(declared) &&
        (setting.parts === 'whole' || declared.some((item) => item.key === key))
      );
    });

  const remembered = watch.differences.filter((difference) => difference.setting === name);
  const stillApplies = ({ key, untilReported }: Correction): boolean =>
    !untilReported || remembered.some((one) => one.key === key && !one.reported && !isExcused(one));
  const corrections = watch.corrections.filter(
    (correction) =>
      correction.setting === name &&
      sameItem(stated(correction.key), correction.stated) &&
      !declaredSince(correction.key, correction.since) &&
      stillApplies(correction),
  );
  const unseen = absorbedUnseen(read, watch, context);
  const known = [...remembered, ...unseen.filter(({ cause }) => isDirect(cause))];
  const compare = (): Tracked[] =>
    compareSetting(name, setting, items, context, corrections).map((difference) =>
      follow(difference, known, watch, context),
    );
  const correct = (
    { key, entry, actual }: Tracked,
    intended: Correction['intended'],
    reason: Correction['reason'],
    since: number,
    more: Partial<Correction> = {},
  ): void => {
    corrections.push({
      setting: name,
      key,
      entry,
      stated: stated(key),
      intended,
      live: actual,
      reason,
      since,
      ...more,
    });
  };

  const current = compare();
  const agreed = uniqueBy([...known, ...unseen], ({ key }) => key).filter(
    ({ key, actual }) => sameItem(live.get(key)?.item, actual) && !current.some((difference) => difference.key === key),
  );
  // A refresh can also drop the entry that declared it.
  const declarers = [claims, intent.past].map((some) => declarersOf(name, setting, some)).find(([first]) => first);
  const wasRefreshed = declarers?.some(({ exact }) => !exact) ?? true;
  const agreement = { intent, writes: watch.writes, locks: context.locks, now };
  const isOthers = (key: string): boolean =>
    corrections.some((correction) => correction.key === key) ||
    agreed.some((one) => one.key === key && !one.expected && !isRunsOwn(one, agreement, true));
  const heldNothing =
    !agreed.some(({ expected }) => expected && !expected.loose) &&
    [...byKey].every(([key, group]) => isOthers(key) || group.every(({ item }) => item.loose));
  for (const remembering of wasRefreshed ? agreed : []) {
    if (declaredSince(remembering.key, remembering.firstSeen)) continue;
    // Its record may have come together with the state.
    const difference = { ...remembering, cause: causeOf(remembering, watch.writes, context.digest) };
    const inEmptyCopy = heldNothing && !difference.expected && isCopy(difference, { ...context, setting });
    const lasting = outlasting(difference, agreement, inEmptyCopy);
    if (!lasting) continue;
    correct(difference, difference.expected, 'absorbed', difference.firstSeen, lasting);
    known.push(difference);
  }

  // An apply that destroys a part leaves the item in the parent's copy.
  const lastRead = watch.reads[name]?.at ?? 0;
  const partLeft = departed(intent).some(
    ({ main, settings, until }) => !main && name in settings && (now - until < MOVE_WAIT || lastRead < until),
  );
  for (const difference of partLeft ? current : []) {
    const fromCopy =
      byKey.get(difference.key)?.every(({ claim }) => claim.main && !claim.exact && !claim.inline?.[name]) &&
      !corrections.some(({ key }) => key === difference.key);
    if (fromCopy && !isDirect(difference.cause)) correct(difference, difference.actual, 'released', now);
  }

  return { differences: compare(), corrections, stateAgreed: agreed.some(({ reported }) => reported) };
}

/** Brings the remembered differences up to date with one live read. Settings that were not read keep theirs. */
export function track(watch: Watch, { deleted, read }: Observation, context: TrackContext): Tracking {
  if (deleted) {
    const differences = deletion(context).map((difference) => follow(difference, watch.differences, watch, context));
    return { differences, corrections: watch.corrections, reads: watch.reads, stateAgreed: false };
  }
  const learnt = {
    ...watch.inline,
    ...Object.fromEntries(read.map((one) => [one.name, inlineIn(one, watch, context)])),
  };
  const known = Object.entries(learnt).flatMap(([name, keys]): [string, string[]][] => (keys ? [[name, keys]] : []));
  const inline = known.length > 0 ? Object.fromEntries(known) : undefined;
  const informed = { ...context, claims: withKnownInline(context.claims, inline) };
  const tracked = read.map((one) => trackSetting(one, watch, informed));
  const wasRead = ({ setting }: { setting: string }): boolean =>
    read.some(({ name }) => name === setting) || (setting === EXISTENCE && read.length > 0);
  const reads = { ...watch.reads };
  for (const one of read) {
    const { name, setting, items } = one;
    const refs = [...liveByKey(name, setting, items, context)].flatMap(([key, { item }]): [string, string][] =>
      item.ref ? [[key, item.ref]] : [],
    );
    reads[name] = { at: context.now, refs, fingerprint: fingerprintOf(one, context) };
    reads[EXISTENCE] = { at: context.now, refs: [] };
  }
  return {
    differences: [
      ...watch.differences.filter((difference) => !wasRead(difference)),
      ...tracked.flatMap(({ differences }) => differences),
    ],
    corrections: [
      ...watch.corrections.filter((correction) => !wasRead(correction)),
      ...tracked.flatMap(({ corrections }) => corrections),
    ],
    reads,
    inline,
    stateAgreed: tracked.some(({ stateAgreed }) => stateAgreed),
  };
}
