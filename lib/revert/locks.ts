import type { Aws } from '../aws/clients.js';
import { AwsError } from '../aws/failure.js';
import type { Config } from '../config/schema.js';
import { type Discovery, findLockTables, newDiscovery } from '../locks/discovery.js';
import type { Lock } from '../locks/lock.js';
import { readLocks, scanLocks } from '../locks/tables.js';
import { HOUR } from '../time.js';
import type { Hold } from './ledger.js';
import { refusal } from './refusal.js';
import { unreadable } from './trusted.js';
import { lockSubject } from './waits.js';

export interface LockReader {
  aws: Aws;
  config: Pick<Config, 'states' | 'lockTables'>;
  discovery?: Discovery;
}

export function lockHold(lock: Lock): Hold {
  return { ...refusal('locked', `${lock.state} is locked.`), patience: HOUR, subject: lockSubject(lock) };
}

/**
 * The locks in the configured tables, and those on `states` in the tables that can be found. A search that is refused stops only
 * what nobody has approved, and nothing where the tables are named.
 */
export async function locksInTables(
  { aws, config, discovery = newDiscovery() }: LockReader,
  states: readonly string[],
  isApproved: boolean,
): Promise<Lock[] | Hold> {
  const locks: Lock[] = [];
  const unlessRefused = (error: unknown): never[] => {
    const isLasting = error instanceof AwsError && !error.failure.transient;
    if (isLasting && (isApproved || config.lockTables.length > 0)) return [];
    throw error;
  };
  let subject = '';
  try {
    for (subject of config.lockTables) locks.push(...(await scanLocks(aws, subject, config.states)));
    subject = 'The list of lock tables';
    for ({ arn: subject } of await findLockTables(aws, config, discovery).catch(unlessRefused))
      locks.push(...(await readLocks(aws, subject, states).catch(unlessRefused)));
  } catch (error) {
    return unreadable(subject, error);
  }
  return locks;
}
