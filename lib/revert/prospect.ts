import type { Difference } from '../drift/compare.js';
import { itemsIn } from '../drift/inline.js';
import type { Claim } from '../indexing/claims.js';
import type { Item, Kind, Setting } from '../kinds/kind.js';
import { narrowsAccess } from '../sweep/narrowing.js';
import { type Refusal, refusal } from './refusal.js';

/** What putting a difference back would involve, whoever asks for it. */
export interface Prospect {
  /** Why it cannot be done at all. */
  refusal?: Refusal;
  /** Only a parent's copy asks for the value, and parts could have overtaken that copy. */
  fromCopy?: true;
  /** Parts do not declare the live item, but their parent's copy lists it. */
  inCopy?: true;
  /** It looks like an edit of an item that has gone, and that only the parent's copy lists. */
  mayReplaceInline?: true;
  /** It may be about to take the place of a declared item that no revert could make again. */
  mayBeginMove?: true;
  widens?: true;
  /** It takes access away, and gives none. */
  narrows?: true;
  overwritesSecret?: true;
  /** Keys of the differences that must be put back with it, or not at all. */
  needs: string[];
  /** Keys of the differences whose live items now give the access that this one's declared item should. */
  standIns: string[];
}

/** One setting of one resource, as a comparison found it. */
export interface Scene {
  kind: Kind;
  name: string;
  setting: Setting;
  claims: readonly Claim[];
  live: readonly Item[];
  differences: readonly Difference[];
  /** Keys of the items that state declares. */
  declared: readonly string[];
}

export function isMissing({ expected, actual }: Pick<Difference, 'expected' | 'actual'>): boolean {
  return expected !== undefined && actual === undefined;
}

/** The live item that has taken over a declared item's id. Editing it back keeps the id that state knows. */
export function editedInto(
  expected: Item | undefined,
  { live, declared }: Pick<Scene, 'live' | 'declared'>,
): Item | undefined {
  return expected?.pinned && live.find(({ ref, key }) => ref === expected.ref && !declared.includes(key));
}

/** Whether the entry is a parent, holding a setting that parts can declare too. */
export function isCopy(
  { entry }: Difference,
  { kind, setting, claims }: Pick<Scene, 'kind' | 'setting' | 'claims'>,
): boolean {
  const hasParts = setting.parts !== 'extra' && Object.keys(setting.declared).some((type) => !kind.entries[type]?.main);
  return (
    hasParts &&
    claims.some(
      ({ main, exact, state, address }) => main && !exact && state === entry.state && address === entry.address,
    )
  );
}

function refusalOf(difference: Difference, scene: Scene): Refusal | undefined {
  const { expected, actual, conflict, corrected } = difference;
  const { restore } = scene.setting;
  if (conflict) return refusal('conflict');
  if (corrected) return refusal('absorbed');
  if (difference.byDesign)
    return refusal('not-revertible', 'AWS changes this by itself, so state does not say what it should be now.');
  if (expected?.unrepeatable) return refusal('irreversible');
  if (expected?.pinned && actual && actual.ref !== expected.ref) return refusal('needs-import');
  if (expected?.pinned && !actual && !editedInto(expected, scene)) return refusal('needs-apply');
  if (restore?.refuse && expected?.sealed)
    return refusal('not-revertible', 'It is secret, so whether it is safe to put back cannot be told.');
  return restore ? restore.refuse?.(difference) : refusal('not-revertible');
}

export function prospectOf(difference: Difference, scene: Scene): Prospect {
  const { name, setting, claims, live, differences } = scene;
  const { key, expected, actual } = difference;
  const { restore } = setting;
  const covers = (outer?: Item, inner?: Item): boolean =>
    Boolean(outer && inner && !outer.sealed && !inner.sealed && restore?.covers?.(outer, inner));
  const missing = differences.filter(isMissing);
  const extra = differences.filter((other) => !other.expected);
  const keysOf = (some: Difference[]): string[] => some.map((other) => other.key);

  const twin = isMissing(difference) ? editedInto(expected, scene) : undefined;
  const twins = keysOf(
    expected
      ? extra.filter((other) => other.key === twin?.key)
      : missing.filter((other) => editedInto(other.expected, scene)?.key === key),
  );
  // Whoever narrows a rule to one address still needs that address.
  const narrowed = expected ? [] : keysOf(missing.filter((other) => covers(other.expected, actual)));
  const covering = isMissing(difference) ? keysOf(extra.filter((other) => covers(other.actual, expected))) : [];
  const isSealed = expected?.sealed ?? actual?.sealed;
  const copies = claims.flatMap((claim) => (claim.main && !claim.exact ? itemsIn(claim, name) : []));
  const isLost = (item: Item): boolean =>
    !scene.declared.includes(item.key) && !live.some((other) => other.key === item.key) && !item.sealed;
  const lost = claims.flatMap((claim) =>
    claim.main && !claim.exact && !claim.inline?.[name] && !expected ? itemsIn(claim, name).filter(isLost) : [],
  );
  const isLike = (added: Item | undefined, gone: Item): boolean =>
    added !== undefined && !added.sealed && (restore?.likeness?.(added, gone) ?? 'none') !== 'none';
  // One that a part's item has replaced was that part's, before it was edited.
  const isReplacedInCode = (gone: Item): boolean =>
    live.some((item) => scene.declared.includes(item.key) && isLike(item, gone));
  const pinned = claims.flatMap((claim) => itemsIn(claim, name)).filter((item) => item.pinned && !item.sealed);
  const mayReplace = (item: Item): boolean =>
    actual !== undefined &&
    !actual.sealed &&
    restore?.likeness?.(actual, item) !== 'none' &&
    live.some((one) => one.key === item.key);
  const flag = (holds: boolean | undefined): true | undefined => holds || undefined;
  return {
    refusal: refusalOf(difference, scene),
    fromCopy: flag(expected && isCopy(difference, scene) && (setting.parts === 'whole' || !actual)),
    inCopy: flag(!expected && setting.parts === 'items' && copies.some((item) => item.key === key)),
    mayReplaceInline: flag(lost.some((gone) => isLike(actual, gone) && !isReplacedInCode(gone))),
    mayBeginMove: flag(!expected && pinned.some(mayReplace)),
    widens: flag(restore?.widens && (isSealed || restore.widens(difference, live))),
    narrows: flag(narrowsAccess(difference, scene)),
    overwritesSecret: flag((actual ?? twin)?.sealed || (!isSealed && restore?.losesSecret?.(difference))),
    needs: [...twins, ...narrowed],
    standIns: [...(expected ? twins : []), ...covering],
  };
}
