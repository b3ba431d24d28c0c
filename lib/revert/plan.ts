import { type Difference, liveByKey, statedFor } from '../drift/compare.js';
import { shown } from '../drift/finding.js';
import { DriftError } from '../errors.js';
import type { Change, Item, Kind } from '../kinds/kind.js';
import type { Restore } from '../kinds/restore.js';
import { groupBy } from '../lists.js';
import type { EntryRef } from '../state/entry.js';
import type { Draft } from './draft.js';
import { editedInto, isMissing } from './prospect.js';

/** One difference as a revert sees it. The texts are as in a finding, so they hold no secret. */
export interface PlannedChange extends EntryRef {
  setting: string;
  key: string;
  label: string;
  /** What is live, and will be replaced. */
  from: string | null;
  to: string | null;
}

/** One call to AWS. */
export interface PlanStep {
  setting: string;
  changes: PlannedChange[];
  /** It may allow more than is allowed before it. */
  widens: boolean;
}

export function plannedChange(kind: Kind, difference: Difference): PlannedChange {
  const { state, address, setting, label, expected, actual } = shown(kind, difference);
  return { state, address, setting, key: difference.key, label, from: actual, to: expected };
}

/** What a step's call is made from, secrets included. */
export interface Material {
  restore: Restore;
  changes: Change[];
  live: Item[];
}

export function materialFor(
  { claims, comparison, observation }: Draft,
  name: string,
  keys: readonly string[],
): Material {
  const read = observation.read.find((one) => one.name === name);
  const restore = read?.setting.restore;
  if (!read || !restore) throw new DriftError('bad-input', `the setting ${name} cannot be reverted`);
  const { setting, items } = read;
  const stated = [...statedFor(name, setting, claims).byKey.values()].flatMap(
    (group) => group.find(({ item }) => !item.loose)?.item ?? [],
  );
  const intended = liveByKey(name, setting, stated, comparison);
  const actuals = liveByKey(name, setting, items, comparison);
  const scene = { live: items, declared: stated.map(({ key }) => key) };
  const changes = keys.map((key): Change => {
    const expected = intended.get(key)?.clear;
    return { expected, actual: actuals.get(key)?.clear ?? editedInto(expected, scene) };
  });
  const isEditedBack = (item: Item | undefined): boolean =>
    changes.some(({ expected, actual }) => expected && actual === item);
  return { restore, live: items, changes: changes.filter(({ expected, actual }) => expected || !isEditedBack(actual)) };
}

/** Differences that one call puts back share a name. */
function callOf(draft: Draft, difference: Difference): string {
  const { setting, key, expected, actual } = difference;
  if (materialFor(draft, setting, []).restore.whole) return setting;
  const pinned = (other: Difference): boolean => isMissing(other) && other.expected?.pinned === true;
  const edited = draft.differences.some((other) => pinned(other) && other.expected?.ref === actual?.ref);
  if (pinned(difference)) return `${setting} id ${expected?.ref}`;
  return edited && !expected ? `${setting} id ${actual?.ref}` : `${setting} key ${key}`;
}

const PHASES = ['restores what is allowed anyway', 'narrows', 'widens', 'removes what is now redundant'] as const;

/**
 * Orders the calls. Until the third phase nothing is more open than before, and from then on nothing is more open than
 * after. The first and last phases keep up the access that both allow.
 */
export function planSteps(draft: Draft, chosen: readonly Difference[]): PlanStep[] {
  const steps = [...groupBy(chosen, (difference) => callOf(draft, difference)).values()].map((group) => {
    const { setting } = group[0];
    const { restore, changes, live } = materialFor(
      draft,
      setting,
      group.map(({ key }) => key),
    );
    const siblings = chosen.filter((other) => other.setting === setting).map(({ key }) => key);
    const restored = materialFor(draft, setting, siblings).changes.flatMap(({ expected }) => expected ?? []);
    const widens = changes.some((change) => restore.widens?.(change, live));
    const isRedundant = ({ expected, actual }: Change): boolean =>
      !expected && restored.some((item) => actual && restore.covers?.(item, actual));
    let phase: (typeof PHASES)[number] = 'narrows';
    if (widens) phase = 'widens';
    else if (changes.every(isMissing)) phase = 'restores what is allowed anyway';
    else if (changes.every(isRedundant)) phase = 'removes what is now redundant';
    const planned = group.map((difference) => plannedChange(draft.comparison.kind, difference));
    return { rank: PHASES.indexOf(phase), step: { setting, changes: planned, widens } };
  });
  return steps.sort((a, b) => a.rank - b.rank).map(({ step }) => step);
}
