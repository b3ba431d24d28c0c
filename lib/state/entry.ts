import type { JsonObject } from '../json.js';
import type { FailedCheck } from './checks.js';
import type { Companion } from './companions.js';

/** Where something is, as far as is known. */
export interface Place {
  account?: string;
  region?: string;
}

/** One instance in a state file, whatever the file's format. */
export interface Instance {
  address: string;
  type: string;
  managed: boolean;
  /** The provider configuration. Instances that share one share an account. */
  provider: string;
  attributes: JsonObject;
  /** Top-level attributes that hold something secret. */
  secret: string[];
}

/** A managed instance of the AWS provider. */
export interface Entry extends Place, Pick<Instance, 'address' | 'type' | 'attributes' | 'secret'> {
  /** Fit to show: empty if the entry has none, and hidden where it holds a secret. */
  id: string;
  provider?: string;
  constructPath?: string;
  /** It is what the code says, and never a snapshot of what was live. */
  exact?: true;
  /** Attributes whose values its source could not work out. */
  unresolved?: string[];
  /** Set where only its identity is known, so that no kind may claim it by its type. A `fault` makes a scan incomplete. */
  notCompared?: { reason: string; fault: boolean };
  /** Set where its source has a kind of its own that can compare it. A new `version` calls for a check. */
  comparedBy?: { kind: string; id: string; version: string };
  /** Names of the kinds that must not compare it. */
  kindsOff?: readonly string[];
  companions?: Companion[];
}

export interface State {
  /** A URL or a path. */
  name: string;
  lineage?: string;
  serial: number;
  /** When its object or file was written, where that is known. */
  writtenAt?: number;
  entries: Entry[];
  /** Absent where none failed. */
  failedChecks?: FailedCheck[];
}

export interface EntryRef {
  state: string;
  address: string;
  /** Where it is in a CDK app. */
  constructPath?: string;
}

export interface Problem {
  state: string;
  message: string;
}

/** Whatever is unknown on either side may be the same. */
export function mayShare(a: Place, b: Place): boolean {
  const agree = (x?: string, y?: string): boolean => x === undefined || y === undefined || x === y;
  return agree(a.account, b.account) && agree(a.region, b.region);
}
