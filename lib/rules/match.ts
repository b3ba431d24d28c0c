import picomatch from 'picomatch';
import { S3_URI } from '../aws/s3-objects.js';
import type { Claim } from '../indexing/claims.js';
import { leadClaim } from '../indexing/intent.js';
import { own } from '../json.js';
import type { Kind, Resource, Setting } from '../kinds/kind.js';
import { KINDS } from '../kinds/registry.js';
import { memoised } from '../memo.js';
import { atLeast, type Risk } from '../risk.js';
import type { EntryRef, Place } from '../state/entry.js';
import type { Actor } from '../trail/actor.js';
import { matchesWildcard } from '../wildcard.js';
import type { Rule } from './rule.js';

/** What a rule is held against. A condition on something that is absent does not match. */
export interface Facts extends Place {
  state?: string;
  addresses?: string[];
  types?: string[];
  tags?: Record<string, string>;
  setting?: string;
  actor?: Actor;
  risk: Risk;
}

const compiled = memoised((glob: string) => picomatch(glob, { dot: true }));

export function matchesState(globs: readonly string[], state: string): boolean {
  const key = S3_URI.exec(state)?.[2] ?? state.replace(/^\.\//, '');
  return globs.some((glob) => compiled(glob)(glob.startsWith('s3://') ? state : key));
}

function anyOf(patterns: readonly string[] | undefined, ...values: (string | undefined)[]): boolean {
  return (
    patterns?.some((pattern) => values.some((value) => value !== undefined && matchesWildcard(pattern, value))) ?? true
  );
}

function matches(rule: Rule, facts: Facts): boolean {
  return (
    atLeast(facts.risk, rule.minRisk ?? 'low') &&
    anyOf(rule.settings, facts.setting) &&
    anyOf(rule.type, ...(facts.types ?? [])) &&
    anyOf(rule.address, ...(facts.addresses ?? [])) &&
    anyOf(rule.account, facts.account) &&
    anyOf(rule.region, facts.region ?? 'global') &&
    // A session's own ARN ends in a name that its caller chose.
    anyOf(rule.actor, facts.actor?.role ?? facts.actor?.arn) &&
    Object.entries(rule.tags ?? {}).every(([key, value]) => anyOf([value], own(facts.tags ?? {}, key))) &&
    (!rule.state || (facts.state !== undefined && matchesState(rule.state, facts.state)))
  );
}

export function ruleFor(rules: readonly Rule[], facts: Facts): Rule | undefined {
  return rules.findLast((rule) => matches(rule, facts));
}

/** Tags are taken from state, since whoever can change a resource can tag it too. */
export function factsAbout(
  resource: Resource,
  claims: readonly Claim[],
  { setting, entry, risk }: { setting: string; entry: EntryRef; risk: Risk },
  actor?: Actor,
): Facts {
  const declarer = claims.find(({ state, address }) => state === entry.state && address === entry.address);
  const entries = [leadClaim(claims), declarer].filter((claim) => claim !== undefined);
  const tags = entries.flatMap(({ settings }) => (Array.isArray(settings.tags) ? settings.tags : []));
  return {
    account: resource.account,
    region: resource.region ?? entries.find(({ region }) => region)?.region,
    state: entry.state,
    addresses: entries.map(({ address }) => address),
    types: entries.map(({ type }) => type),
    tags: Object.fromEntries(tags.flatMap(({ key, value, sealed }) => (sealed ? [] : [[key, String(value)]]))),
    setting,
    actor,
    risk,
  };
}

/** The revertible settings that a rule can ever match. */
export function settingsNamed(rule: Rule): { kind: Kind; name: string; setting: Setting }[] {
  return KINDS.flatMap((kind) => {
    const parents = Object.keys(kind.entries).filter((type) => kind.entries[type]?.main);
    return Object.entries(kind.settings)
      .filter(([name, { restore }]) => restore && rule.settings?.includes(name))
      .filter(([, { declared }]) => anyOf(rule.type, ...parents, ...Object.keys(declared)))
      .map(([name, setting]) => ({ kind, name, setting }));
  });
}

export function isSkipped(rules: readonly Rule[], facts: Facts): boolean {
  return ruleFor(rules, facts)?.mode === 'skip';
}
