import {
  type Comparison,
  type Correction,
  compareSetting,
  type Difference,
  declarersOf,
  deletion,
} from '../drift/compare.js';
import { shown } from '../drift/finding.js';
import { itemsIn } from '../drift/inline.js';
import { declaredSettings, observe, regionOf } from '../drift/observe.js';
import { type Claim, seal, sealer } from '../indexing/claims.js';
import { leadClaim } from '../indexing/intent.js';
import { type JsonObject, own } from '../json.js';
import type { Resource } from '../kinds/kind.js';
import { kindNamed } from '../kinds/registry.js';
import { LiveReads } from '../kinds/source.js';
import { unique } from '../lists.js';
import type { Workplace } from '../revert/draft.js';
import { withAnswer } from './live.js';
import type { LiveSetting } from './new-part.js';
import { type Edit, gap, type Held, isSameEntry, type Proposal } from './proposal.js';
import { adoptSetting, type Drift } from './setting.js';
import { declares, itemsStated, spell } from './spell.js';

export interface Wishes {
  /** Every entry of the states that were read. */
  estate: readonly Held[];
  /** Only these settings are read. */
  settings?: readonly string[];
  isWanted(difference: Difference): boolean;
  /** What a finding knows that state no longer shows. */
  corrections?: readonly Correction[];
  isInCode(entry: Held, names: readonly string[]): boolean | undefined;
  addsDefaultTags: boolean;
  /** It is known to have been in this account and region, so that not finding it means that it is gone. */
  seenHere?: boolean;
}

function driftOf(
  difference: Difference,
  live: LiveSetting,
  { kind, digest }: Comparison,
  clear: readonly Claim[],
): Drift {
  const { name, setting, items, isSecret } = live;
  const stated = clear.flatMap((claim) => itemsIn(claim, name));
  const isIt = (item: (typeof items)[number]): boolean => seal(item, setting, isSecret, digest).key === difference.key;
  const actual = items.find(isIt);
  return {
    ...difference,
    key: (actual ?? stated.find(isIt))?.key ?? difference.key,
    actual,
    shown: shown(kind, difference),
  };
}

/** A part can serve several resources, and then has to stay. */
function removalsOf(entries: readonly Held[], comparison: Comparison): Proposal[] {
  const about = deletion(comparison).map((difference) => shown(comparison.kind, difference));
  return entries.map((entry, n) => {
    const lists = Object.values(entry.attributes).filter(Array.isArray);
    return /^aws_iam_(policy_attachment|user_group_membership)$/.test(entry.type) && lists.flat().length > 1
      ? gap(`Take the deleted ${comparison.kind.label} out of this entry's list.`, [], entry)
      : { action: 'remove', entry, about: n === 0 ? about : [], notes: [] };
  });
}

/** A new value can make another setting count, as a volume's type does its throughput. */
function followUps(entry: Held, attributes: JsonObject, lives: readonly LiveSetting[]): Proposal[] {
  return lives.flatMap(({ name, setting, items, read, isSecret }): Proposal[] => {
    const isNew = !itemsStated(setting, entry.type, entry.attributes) && itemsStated(setting, entry.type, attributes);
    if (!isNew || setting.parts !== 'whole' || declares(setting, entry.type, attributes, items)) return [];
    const values = spell(entry.type, name, setting, { items, attributes, read });
    if (!values) return [gap(`With this change its ${setting.label} must be set too, by hand.`, [], entry)];
    Object.assign(attributes, values);
    return [{ action: 'edit', entry, values, secret: isSecret ? Object.keys(values) : [], about: [], notes: [] }];
  });
}

/** Reads a resource that states describe, and proposes the code that would agree with it. */
export async function adoptManaged(
  resource: Resource,
  claims: readonly Claim[],
  { aws, account, digest }: Workplace,
  wishes: Wishes,
): Promise<Proposal[]> {
  const { id } = resource;
  if (leadClaim(claims)?.exact)
    return [gap('It belongs to a stack, and only HCL can be written. Change the template by hand.')];
  const kind = kindNamed(resource.kind);
  const heldBy = (some: readonly Claim[]): Held[] =>
    some.flatMap((claim) => wishes.estate.find((entry) => isSameEntry(entry, claim)) ?? []);
  const entries = heldBy(claims.toSorted((a, b) => Number(b.main) - Number(a.main)));
  const mains = heldBy(claims.filter(({ main }) => main));
  const estate = wishes.estate.filter(({ state }) => entries.some((entry) => entry.state === state));
  const names = declaredSettings(kind, claims).filter((name) => wishes.settings?.includes(name) ?? true);
  const viewpoint = { reads: new LiveReads(aws, [id], regionOf(resource, claims)), account, seenHere: wishes.seenHere };
  const comparison = { kind, claims: claims.map(sealer(kind, claims, digest)), account, digest };
  const readLive = async (some: string[]): Promise<{ deleted: boolean; lives: LiveSetting[]; gaps: Proposal[] }> => {
    const { deleted, read, failed } = await observe(kind, resource, claims, some, viewpoint);
    const isSecret = (name: string): boolean => claims.some(({ secret }) => secret.includes(name));
    return {
      deleted,
      lives: await Promise.all(read.map((one) => withAnswer(one, viewpoint.reads, id, isSecret(one.name)))),
      gaps: unique(failed.map(({ reason }) => reason)).map((why) =>
        gap(`It could not be read: ${why}.`, [], entries[0]),
      ),
    };
  };

  if (names.length === 0) return [gap('Its entry has none of the attributes that are compared.', [], entries[0])];
  const { deleted, lives, gaps: proposals } = await readLive(names);
  if (deleted) return removalsOf(entries, comparison);

  const edited = new Map<Held, JsonObject>();
  const attributesOf = (entry: Held): JsonObject => edited.get(entry) ?? entry.attributes;
  const isRemoved = (entry: Difference['entry']): boolean =>
    proposals.some((one) => one.action === 'remove' && isSameEntry(one.entry, entry));
  for (const live of lives) {
    const drifts = compareSetting(live.name, live.setting, live.items, comparison, wishes.corrections)
      .filter((difference) => wishes.isWanted(difference) && !isRemoved(difference.entry))
      .map((difference) => driftOf(difference, live, comparison, claims));
    if (drifts.length === 0) continue;
    const declarers = heldBy(declarersOf(live.name, live.setting, claims));
    // A peering connection has a main entry on each side.
    const parent = mains.find((entry) => declarers.includes(entry)) ?? mains[0];
    const isInCode = (some: readonly string[]): boolean | undefined => parent && wishes.isInCode(parent, some);
    const { addsDefaultTags } = wishes;
    const scene = { kind, id, parent, entries, estate, live, declarers, attributesOf, isInCode, addsDefaultTags };
    const made = adoptSetting(scene, drifts);
    for (const { entry, values } of made.filter((one): one is Edit => one.action === 'edit'))
      edited.set(entry, { ...attributesOf(entry), ...values });
    proposals.push(...made);
  }

  for (const [entry, attributes] of edited) {
    const woken = Object.entries(kind.settings).filter(
      ([name, setting]) =>
        own(setting.declared, entry.type)?.attributes.some((one) => one in entry.attributes) &&
        !claims.some(({ settings }) => name in settings) &&
        itemsStated(setting, entry.type, attributes),
    );
    const more = await readLive(woken.map(([name]) => name));
    proposals.push(...more.gaps, ...followUps(entry, attributes, more.lives));
  }
  return proposals;
}
