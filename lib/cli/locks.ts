import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Aws } from '../aws/clients.js';
import type { Lock } from '../locks/lock.js';
import { scanLocks } from '../locks/tables.js';
import { LOCK_SUFFIX, listLocation } from '../state/bucket.js';
import type { LoadedStates } from './states.js';

/** The first of the loaded states, or of those to come in their locations, that an apply or a plan has locked. */
export async function firstLocked(aws: Aws, { states, sources, config }: LoadedStates): Promise<string | undefined> {
  const locations = sources.filter((source) => typeof source !== 'string');
  const locks: Lock[] = [];
  if (locations.length > 0)
    for (const table of config.lockTables) locks.push(...(await scanLocks(aws, table, locations)));
  for (const location of locations) locks.push(...(await listLocation(aws, location)).locks);
  const local = states.map(({ name }) => name).filter((name) => !name.startsWith('s3://'));
  return (
    locks[0]?.state ??
    local.find(
      (name) => existsSync(join(dirname(name), `.${basename(name)}.lock.info`)) || existsSync(name + LOCK_SUFFIX),
    )
  );
}
