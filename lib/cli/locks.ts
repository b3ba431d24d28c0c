import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Aws } from '../aws/clients.js';
import type { Lock } from '../locks/lock.js';
import type { Hold } from '../revert/ledger.js';
import { locksInTables } from '../revert/locks.js';
import { inBuckets } from '../sources/registry.js';
import { LOCK_SUFFIX, listLocation } from '../state/bucket.js';
import type { LoadedStates } from './states.js';

function isLockedLocally(name: string): boolean {
  return existsSync(join(dirname(name), `.${basename(name)}.lock.info`)) || existsSync(name + LOCK_SUFFIX);
}

/** The locks that applies and plans hold on these states, and any others that their locations show. */
export async function locksOn(
  aws: Aws,
  names: readonly string[],
  { sources, config }: Pick<LoadedStates, 'sources' | 'config'>,
): Promise<Lock[] | Hold> {
  const states = inBuckets(sources.filter((source) => typeof source !== 'string'));
  const locks =
    states.length > 0 ? await locksInTables({ aws, config: { ...config, states } }, names, { isApproved: true }) : [];
  if ('code' in locks) return locks;
  for (const location of states) locks.push(...(await listLocation(aws, location)).locks);
  const local = names.filter((name) => !name.startsWith('s3://') && isLockedLocally(name));
  return [...locks, ...local.map((state) => ({ state, id: 'local' }))];
}
