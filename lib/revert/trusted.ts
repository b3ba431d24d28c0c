import { AwsError, awsCode } from '../aws/failure.js';
import type { StateLocation } from '../config/schema.js';
import { isApplys } from '../drift/causes.js';
import { DriftError } from '../errors.js';
import { type Claim, claimsOf } from '../indexing/claims.js';
import { intentKey } from '../indexing/intent.js';
import type { Resource } from '../kinds/kind.js';
import { withKindsOff } from '../kinds/registry.js';
import { groupBy } from '../lists.js';
import type { Lock } from '../locks/lock.js';
import { matchesState } from '../rules/match.js';
import { isTerraform, sourceOf } from '../sources/registry.js';
import type { Stored } from '../sources/source.js';
import { isBystander } from '../state/candidates.js';
import { mayShare } from '../state/entry.js';
import { createKeyring, type Keyring } from '../state/keyring.js';
import { type Pedigree, pedigreeOf, twinOf } from '../state/lineage.js';
import { rowKey } from '../store/keys.js';
import { HOUR, MINUTE } from '../time.js';
import type { RevertContext } from './context.js';
import type { Hold } from './ledger.js';
import type { Briefing } from './order.js';
import { whyUnplaced } from './placed.js';
import { refusal } from './refusal.js';

/** How long a passing fault, such as throttling, may hold a revert up. */
export const PATIENCE = 10 * MINUTE;

interface Remembered {
  etag: string;
  /** Absent for a file that is no state. */
  pedigree?: Pedigree;
  claims: Map<string, Claim[]>;
}

/** What the function itself has read, by name. It is used only while its source still lists the same ETag. */
export type StateMemory = Map<string, Remembered>;

/** The trusted states that there are now, by name. */
export type Listed = Map<string, { object: Stored; location: StateLocation }>;

/** A denial can pass too, as while a bucket's policy is being applied. */
export function unreadable(what: string, error: unknown): Hold {
  if (!(error instanceof DriftError)) throw error;
  return {
    ...refusal('state-unreadable', `${what} could not be read: ${error.message}.`),
    patience: error instanceof AwsError ? PATIENCE : 0,
    subject: `${what} to be readable`,
  };
}

/** The states that match the globs, and the locks that a listing shows on any state. */
export async function listTrusted(
  context: RevertContext,
  globs: readonly string[],
  resource: Resource,
): Promise<{ states: Listed; locks: Lock[] } | Hold> {
  const states: Listed = new Map();
  const locks: Lock[] = [];
  // A stack holds only what is in its own account, so another account's faults hold up nothing here.
  const mayHold = ({ url, account = context.account }: StateLocation): boolean =>
    isTerraform(url) || account === resource.account;
  for (const location of context.config.states.filter(mayHold)) {
    try {
      const contents = await sourceOf(location.url).list(context, location);
      locks.push(...contents.locks);
      for (const object of contents.found)
        if (matchesState(globs, object.name)) states.set(object.name, { object, location });
    } catch (error) {
      return unreadable(location.url, error);
    }
  }
  return { states, locks };
}

async function read(
  context: RevertContext,
  object: Stored,
  place: StateLocation,
  keyring: Keyring,
): Promise<Remembered> {
  const { secretAttributes, kindsOff } = context.config;
  const state = await object.read({ keyring, place, secretAttributes });
  const claims = withKindsOff(state.entries, kindsOff).flatMap((entry) =>
    claimsOf(state.name, entry, context.policies !== undefined),
  );
  return { etag: state.etag, pedigree: pedigreeOf(state), claims: groupBy(claims, intentKey) };
}

/** Whether an object that cannot be read may say something of the resource. Its last good version shows that, if it had one. */
async function mayConcern(
  { table }: RevertContext,
  name: string,
  error: unknown,
  { claims, watch, now }: Briefing,
): Promise<boolean> {
  if (!(error instanceof DriftError) || claims.some(({ state }) => state === name)) return true;
  if (error.code === 'not-a-state' || awsCode(error) === 'NoSuchKey') return false;
  const mayBeDeclaring = watch.writes.some((heard) => isApplys(heard) && now - heard.heardAt < HOUR);
  return mayBeDeclaring || (await table.get(rowKey('state', name))) === undefined;
}

/** Only the index has the history to know which items were there before any part. Their values are still the state's. */
function withInlineOf(indexed: readonly Claim[]): (claim: Claim) => Claim {
  return (claim) => ({ ...claim, inline: indexed.find(({ identity }) => identity === claim.identity)?.inline });
}

/** What the listed states say of a resource. */
export async function trustedClaims(
  context: RevertContext,
  listed: Listed,
  briefing: Briefing,
): Promise<Claim[] | Hold> {
  const { aws, config, states } = context;
  const { resource } = briefing.watch;
  const keyring = createKeyring(aws, config.stateEncryption);
  for (const [name, { object, location }] of listed) {
    if (states.get(name)?.etag === object.etag) continue;
    try {
      states.set(name, await read(context, object, location, keyring));
    } catch (error) {
      states.delete(name);
      if (await mayConcern(context, name, error, briefing)) return unreadable(name, error);
      if (isBystander(name, error)) states.set(name, { etag: object.etag, claims: new Map() });
    }
  }
  const all = [...listed.keys()].flatMap((name) => states.get(name) ?? []);
  const pedigrees = all.flatMap(({ pedigree }) => pedigree ?? []);
  const found: Claim[] = [];
  for (const { pedigree, claims } of all) {
    const own = (claims.get(intentKey(resource)) ?? []).filter((claim) => mayShare(claim, resource));
    const twin = own.length > 0 && pedigree ? twinOf(pedigree, pedigrees) : undefined;
    if (twin) {
      const reason = `${pedigree?.name} and ${twin.name} hold the same resources, so neither is taken as intent.`;
      return { ...refusal('conflict', reason), patience: 0 };
    }
    found.push(...own.map(withInlineOf(briefing.claims)));
  }
  const unplaced = context.watched && whyUnplaced(found, context.watched);
  return unplaced ? { ...refusal('conflict', unplaced), patience: 0 } : found;
}
