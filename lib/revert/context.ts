import type { Aws } from '../aws/clients.js';
import type { Reach } from '../aws/reach.js';
import type { Watched } from '../aws/watched.js';
import type { Config } from '../config/schema.js';
import type { Digest } from '../digest.js';
import type { Discovery } from '../locks/discovery.js';
import type { Policies } from '../policy/violation.js';
import type { Rulebook } from '../rules/rulebook.js';
import type { Enqueue } from '../store/queue.js';
import type { Store } from '../store/update.js';
import type { StateMemory } from './trusted.js';

export interface RevertContext extends Store {
  aws: Aws;
  /** Where the responder runs. */
  account: string;
  /** Both are absent where only that account is watched, in one region. */
  watched?: Watched;
  reach?: Reach;
  config: Config;
  rulebook: Rulebook;
  /** Absent where there are none. */
  policies?: Policies;
  states: StateMemory;
  /** What earlier searches for lock tables have learnt, while the function is warm. */
  discovery?: Discovery;
  digest(): Promise<Digest>;
  /** To the respond function. */
  enqueue: Enqueue;
}
