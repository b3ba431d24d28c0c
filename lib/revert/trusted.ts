import { AwsError } from '../aws/failure.js';
import type { StateLocation } from '../config/schema.js';
import { DriftError } from '../errors.js';
import { type Claim, claimsOf } from '../indexing/claims.js';
import { intentKey } from '../indexing/intent.js';
import type { Resource } from '../kinds/kind.js';
import { withKindsOff } from '../kinds/registry.js';
import { groupBy } from '../lists.js';
import { scanLocks } from '../locks/tables.js';
import { matchesState } from '../rules/match.js';
import { isTerraform, sourceOf } from '../sources/registry.js';
import type { Stored } from '../sources/source.js';
import { isBystander } from '../state/candidates.js';
import { mayShare } from '../state/entry.js';
import { createKeyring, type Keyring } from '../state/keyring.js';
import { type Pedigree, pedigreeOf, twinOf } from '../state/lineage.js';
import { HOUR, MINUTE } from '../time.js';
import type { RevertContext } from './context.js';
import type { Hold } from './ledger.js';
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

function unreadable(what: string, error: unknown): Hold {
  if (!(error instanceof DriftError)) throw error;
  const patience = error instanceof AwsError && error.failure.transient ? PATIENCE : 0;
  return { ...refusal('state-unreadable', `${what} could not be read: ${error.message}.`), patience };
}

/** A lock on any trusted state holds a revert, since its apply may be about to declare the change. So does one on `others`. */
export async function listTrusted(
  context: RevertContext,
  globs: readonly string[],
  others: readonly string[],
  resource: Resource,
): Promise<Listed | Hold> {
  const { aws, config } = context;
  const listed: Listed = new Map();
  const locks: string[] = [];
  let subject = '';
  try {
    // Locks first: an apply uploads its state before it unlocks, so "no lock" then vouches for the listing.
    for (subject of config.lockTables)
      locks.push(...(await scanLocks(aws, subject, config.states)).map(({ state }) => state));
    // A stack holds only what is in its own account, so another account's faults hold up nothing here.
    const mayHold = ({ url, account = context.account }: StateLocation): boolean =>
      isTerraform(url) || account === resource.account;
    for (const location of config.states.filter(mayHold)) {
      subject = location.url;
      const contents = await sourceOf(subject).list(context, location);
      locks.push(...contents.locks.map(({ state }) => state));
      for (const object of contents.found)
        if (matchesState(globs, object.name)) listed.set(object.name, { object, location });
    }
  } catch (error) {
    return unreadable(subject, error);
  }
  const locked = locks.find((name) => matchesState(globs, name) || others.includes(name));
  return locked === undefined ? listed : { ...refusal('locked', `${locked} is locked.`), patience: HOUR };
}

export function isRemembered({ states }: RevertContext, listed: Listed): boolean {
  return [...listed].every(([name, { object }]) => states.get(name)?.etag === object.etag);
}

async function read(
  context: RevertContext,
  object: Stored,
  place: StateLocation,
  keyring: Keyring,
): Promise<Remembered> {
  try {
    const { secretAttributes, kindsOff } = context.config;
    const state = await object.read({ keyring, place, secretAttributes });
    const claims = withKindsOff(state.entries, kindsOff).flatMap((entry) =>
      claimsOf(state.name, entry, context.policies !== undefined),
    );
    return { etag: state.etag, pedigree: pedigreeOf(state), claims: groupBy(claims, intentKey) };
  } catch (error) {
    if (!isBystander(object.name, error)) throw error;
    return { etag: object.etag, claims: new Map() };
  }
}

/** What the listed states say of a resource. */
export async function trustedClaims(
  context: RevertContext,
  listed: Listed,
  resource: Resource,
): Promise<Claim[] | Hold> {
  const { aws, config, states } = context;
  const keyring = createKeyring(aws, config.stateEncryption);
  for (const [name, { object, location }] of listed) {
    try {
      if (states.get(name)?.etag !== object.etag) states.set(name, await read(context, object, location, keyring));
    } catch (error) {
      return unreadable(name, error);
    }
  }
  const all = [...listed.keys()].flatMap((name) => states.get(name) ?? []);
  const pedigrees = all.flatMap(({ pedigree }) => pedigree ?? []);
  const found: Claim[] = [];
  for (const { pedigree, claims } of all) {
    const own = (claims.get(intentKey(resource)) ?? []).filter((claim) => mayShare(claim, resource));
    const twin = own.length > 0 && pedigree ? twinOf(pedigree, pedigrees) : undefined;
    if (twin) {
      const reason = `${pedigree?.name} and ${twin.name} share a lineage, so neither is taken as intent.`;
      return { ...refusal('conflict', reason), patience: 0 };
    }
    found.push(...own);
  }
  const unplaced = context.watched && whyUnplaced(found, context.watched);
  return unplaced ? { ...refusal('conflict', unplaced), patience: 0 } : found;
}
