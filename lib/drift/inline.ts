import type { Claim } from '../indexing/claims.js';
import type { Item, Kind } from '../kinds/kind.js';
import { unique } from '../lists.js';
import type { Risk } from '../risk.js';
import { mayShare } from '../state/entry.js';

/** Parents whose arguments for what parts declare are deprecated, so that their copies are nearly always the provider's. */
const SELDOM_INLINE = ['aws_iam_role', 'aws_s3_bucket'];

export function isSeldomInline({ type }: Claim): boolean {
  return SELDOM_INLINE.includes(type);
}

export function itemsIn({ settings }: Claim, name: string): Item[] {
  const items = settings[name];
  return Array.isArray(items) ? items : [];
}

function keysIn(claims: readonly Claim[], name: string): string[] {
  return claims.flatMap((claim) => itemsIn(claim, name).map(({ key }) => key));
}

function partsBeside(parent: Claim, name: string, claims: readonly Claim[]): Claim[] {
  return claims.filter((claim) => !claim.main && !claim.exact && name in claim.settings && mayShare(claim, parent));
}

/** A refresh copies every live item, so a copy that has none of its parts' items was taken before them. */
function isOlderThan(parts: readonly Claim[], parent: Claim, name: string): boolean {
  const [copied, declared] = [keysIn([parent], name), keysIn(parts, name)];
  return declared.length > 0 && !declared.some((key) => copied.includes(key));
}

/**
 * With no history to go by: the keys of the live items that were there before any part. A refresh may have brought them
 * too, so what is critical counts only where the parts are another state's, and say nothing of how the parent is written.
 */
export function olderThanParts(
  name: string,
  claims: readonly Claim[],
  riskOf: (key: string) => Risk | undefined,
): string[] {
  return claims.flatMap((parent) => {
    if (!parent.main || parent.inline?.[name]) return [];
    const parts = partsBeside(parent, name, claims);
    const keys = isOlderThan(parts, parent, name) ? keysIn([parent], name) : [];
    // One that has gone was an earlier part's, so the copy is not that old.
    if (!keys.every(riskOf)) return [];
    return keys.filter((key) => riskOf(key) !== 'critical' || parts.every(({ state }) => state !== parent.state));
  });
}

function inlineKeys(
  parent: Claim,
  name: string,
  claims: readonly Claim[],
  before: readonly Claim[],
  isNews: boolean,
): string[] | undefined {
  const parts = partsBeside(parent, name, claims);
  if (parts.length === 0) return undefined;
  const declared = keysIn(parts, name);
  const undeclared = keysIn([parent], name).filter((key) => !declared.includes(key));
  const earlier = before.find(({ identity }) => identity === parent.identity);
  if (undeclared.length === 0) return [];
  if (!earlier) return undefined;
  const earlierParts = partsBeside(earlier, name, before);
  const wasBeforeParts =
    earlierParts.length === 0 ? isNews : isOlderThan(earlierParts, earlier, name) && !isOlderThan(parts, parent, name);
  const known = earlier.inline?.[name] ?? (wasBeforeParts ? keysIn([earlier], name) : undefined);
  return known?.filter((key) => undeclared.includes(key));
}

/** Notes on each parent which of its items were its own before it had parts. A first listing is no news of when they came. */
export function withInline(kind: Kind, claims: readonly Claim[], before: readonly Claim[], isNews: boolean): Claim[] {
  return claims.map((claim) => {
    if (!claim.main || claim.exact) return claim;
    const known = Object.keys(claim.settings).flatMap((name): [string, string[]][] => {
      const keys = kind.settings[name]?.parts === 'items' && inlineKeys(claim, name, claims, before, isNews);
      return keys ? [[name, keys]] : [];
    });
    return { ...claim, inline: known.length > 0 ? Object.fromEntries(known) : undefined };
  });
}

/** The keys of the items that a parent with parts lists, and that they do not declare. Undefined where it has no parts. */
export function undeclaredKeys(name: string, claims: readonly Claim[]): string[] | undefined {
  const parent = claims.find(({ main, exact }) => main && !exact);
  const parts = parent ? partsBeside(parent, name, claims) : [];
  const declared = keysIn(parts, name);
  return parent && parts.length > 0 ? keysIn([parent], name).filter((key) => !declared.includes(key)) : undefined;
}

/** Adds what a watch has learnt to what the claims say. */
export function withKnownInline(claims: readonly Claim[], known: Claim['inline'] = {}): Claim[] {
  const learnt = Object.entries(known).filter(([name]) => undeclaredKeys(name, claims));
  return claims.map((claim) => {
    if (!claim.main || claim.exact || learnt.length === 0) return claim;
    const joined = learnt.map(([name, keys]) => [name, unique([...(claim.inline?.[name] ?? []), ...keys])]);
    return { ...claim, inline: { ...claim.inline, ...Object.fromEntries(joined) } };
  });
}
