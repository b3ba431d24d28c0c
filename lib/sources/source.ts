import type { Aws } from '../aws/clients.js';
import type { Reach } from '../aws/reach.js';
import type { StateLocation } from '../config/schema.js';
import type { Lock } from '../locks/lock.js';
import type { State } from '../state/entry.js';
import type { ParseOptions } from '../state/parse.js';
import type { TrailRecord } from '../trail/record.js';

export const MIDWAY = 'a deployment is in progress, so it cannot be read yet';

export interface Access {
  aws: Aws;
  /** Absent where only the credentials' own account is read. */
  reach?: Reach;
}

export interface FetchedState extends State {
  /** Of the version that was read, which may be newer than the one listed. */
  etag: string;
  writtenAt: number;
}

/** One state, as a listing shows it. */
export interface Stored {
  name: string;
  /** Changes whenever what it says does. */
  etag: string;
  size: number;
  /** Where the listing shows it. */
  writtenAt?: number;
  /** Its location names it, so anything but a state is an error. */
  named: boolean;
  /** It says nothing that can be relied on until a deployment ends. What was read of it before stays. */
  midway?: true;
  read(options: ParseOptions): Promise<FetchedState>;
}

export interface Contents {
  found: Stored[];
  locks: Lock[];
}

export interface Glance {
  /** Whether a newer version than this one could be read now. */
  isNewerThan(etag: string | undefined): boolean;
  lock?: Lock;
}

/** Where intent comes from. Whatever it is, the rest sees states, with entries in the shapes of the AWS provider. */
export interface IntentSource {
  /** Starts its locations' URLs and its states' names. */
  scheme: string;
  /** What people call the tool. */
  tool: string;
  /** The IAM action of `list` and `glance`. */
  listAction: string;
  /** What to say of a location that holds nothing. */
  nothingFound: string;
  list(access: Access, location: StateLocation): Promise<Contents>;
  holds(location: StateLocation, name: string): boolean;
  /** A cheap look at one state, which needs no right to read it. */
  glance(access: Access, name: string): Promise<Glance>;
  /** Whether a call makes a new state under the location, and so makes nothing unmanaged. */
  isFirstDeployment(record: TrailRecord, location: StateLocation): boolean;
  /** How a person puts entries back with the tool. */
  repair: { command(state: string, targets: readonly string[]): string; lead(state: string): string };
}
