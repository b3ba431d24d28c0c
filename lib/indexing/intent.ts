import type { Digest } from '../digest.js';
import { withInline } from '../drift/inline.js';
import { canonical } from '../json.js';
import type { Kind, Resource } from '../kinds/kind.js';
import { kindNamed } from '../kinds/registry.js';
import { mayShare, type Place } from '../state/entry.js';
import { rowKey } from '../store/keys.js';
import { DAY, MINUTE } from '../time.js';
import { type Claim, sealer } from './claims.js';

/** An entry that leaves one state may be on its way to another. */
export const MOVE_WAIT = 15 * MINUTE;
/** EventBridge retries for a day, so a write can be that late. */
export const HISTORY = DAY;
const MAX_PAST = 200;

/** A claim that has since changed or gone. */
export interface PastClaim extends Claim {
  /** When the index saw it end. */
  until: number;
  /** When S3 got the state version that ended it. */
  replacedAt: number;
}

/** All that the states say about the resources of one kind and id, in any account and region. */
export interface Intent {
  claims: Claim[];
  past: PastClaim[];
}

export function foldId(kind: Kind, id: string): string {
  return kind.caseless ? id.toLowerCase() : id;
}

/** It leaves out account and region, because many parts name neither and must still meet their parent. */
export function intentKey({ kind, id }: Pick<Resource, 'kind' | 'id'>): string {
  return rowKey('intent', kind, foldId(kindNamed(kind), id));
}

export interface Revision {
  state: string;
  now: number;
  writtenAt: number;
  /** The state was there before we looked, so nothing in it is news. */
  backlog: boolean;
  digest: Digest;
  ownerTag?: string;
  /** There are policies to give them to. */
  withValues?: boolean;
}

/** Puts one state's claims in place of its earlier ones. */
export function reviseIntent(
  stored: Intent | undefined,
  incoming: Claim[],
  { state, now, writtenAt, backlog, digest }: Revision,
): Intent | undefined {
  const { claims: before, past } = stored ?? { claims: [], past: [] };
  const known = [...before, ...past.filter(({ until }) => now - until < MOVE_WAIT)];
  const all = [...incoming, ...before, ...past];
  if (!all[0]) return undefined;
  const kind = kindNamed(all[0].kind);
  const sealed = sealer(kind, all, digest);
  const since = new Map(known.map((claim) => [claim.identity, claim.since]));
  const own = incoming.map((claim) => sealed({ ...claim, since: since.get(claim.identity) ?? (backlog ? 0 : now) }));
  const content = ({ identity, settings }: Claim): string => identity + canonical(settings);
  const kept = new Set(own.map(content));
  const ended = before
    .filter((claim) => claim.state === state && !kept.has(content(sealed(claim))))
    .map((claim): PastClaim => ({ ...claim, values: undefined, until: now, replacedAt: writtenAt }));
  const others = before.filter((claim) => claim.state !== state).map(sealed);
  // A parent that has just left may be moving, and takes what is known of it along.
  const moving = past.filter(({ main, until }) => main && now - until < MOVE_WAIT).toReversed();
  const claims = withInline(kind, [...others, ...own], [...before, ...moving], !backlog);
  const history = [...past.filter(({ until }) => now - until < HISTORY), ...ended].slice(-MAX_PAST).map(sealed);
  return { claims: claims.sort((a, b) => (a.state === b.state ? 0 : a.state < b.state ? -1 : 1)), past: history };
}

export function intentAt({ claims, past }: Intent, place: Place): Intent {
  return {
    claims: claims.filter((claim) => mayShare(claim, place)),
    past: past.filter((claim) => mayShare(claim, place)),
  };
}

/** The distinct resources that claims describe. A claim with no place joins one that has, or else is taken to be at `home`. */
export function resourcesOf(claims: readonly Claim[], home: Place): Resource[] {
  const certainty = ({ account, region, main }: Claim): number => (account ? 4 : 0) + (region ? 2 : 0) + (main ? 1 : 0);
  const resources: Resource[] = [];
  for (const { kind, id, account, region } of claims.toSorted((a, b) => certainty(b) - certainty(a))) {
    if (resources.some((resource) => mayShare(resource, { account, region }))) continue;
    resources.push({
      kind,
      id,
      account: account ?? home.account,
      region: kindNamed(kind).regional ? (region ?? home.region) : undefined,
    });
  }
  return resources;
}

/** Claims whose entry is in no state now. */
export function departed({ claims, past }: Intent): PastClaim[] {
  const present = new Set(claims.map(({ identity }) => identity));
  return past.filter(({ identity }) => !present.has(identity));
}

/** The entry that stands for a resource: its parent, or failing that a part. */
export function leadClaim(claims: readonly Claim[]): Claim | undefined {
  return claims.find(({ main }) => main) ?? claims[0];
}
