import { AwsError, calling } from '../aws/failure.js';
import { type Watch, watchKey } from '../drift/watch.js';
import { type BreakGlassWindow, windowsIn } from '../drift/windows.js';
import type { Catalog } from '../indexing/catalog.js';
import type { IndexStatus } from '../indexing/status.js';
import type { Resource } from '../kinds/kind.js';
import type { SeenLock } from '../locks/lock.js';
import { pauseHold } from '../revert/guards.js';
import type { Hold } from '../revert/ledger.js';
import { consentedWatch } from '../revert/order.js';
import { CATALOG_KEY, STATUS_KEY } from '../store/keys.js';
import type { Table } from '../store/table.js';
import type { Guarded } from '../store/update.js';
import { DEFAULT_STACK } from './flags.js';
import { installationIn, noSuchStack, outputsIfDeployed } from './installation.js';
import type { Command } from './states.js';

/** What a deployed stack has to say of a revert. With no stack it says nothing. */
export interface StackWord {
  paused?: Hold;
  windows: readonly BreakGlassWindow[];
  locks: readonly SeenLock[];
  /** The URLs of the locations that it watches. */
  watched: readonly string[];
  watchOf(resource: Resource): Promise<Watch | undefined>;
}

const SILENCE: StackWord = { windows: [], locks: [], watched: [], watchOf: async () => undefined };

export function watchIn(table: Table, resource: Resource): Promise<Watch | undefined> {
  return calling('dynamodb:BatchGetItem', () => consentedWatch(table, watchKey(resource), Date.now()));
}

function wordIn(table: Table): Promise<StackWord> {
  return calling('dynamodb:BatchGetItem', async () => ({
    paused: await pauseHold({ table }),
    windows: await windowsIn(table),
    locks: (await table.get<IndexStatus>(STATUS_KEY))?.locks ?? [],
    watched: (await table.get<Guarded<Catalog>>(CATALOG_KEY))?.content?.listed ?? [],
    watchOf: (resource) => watchIn(table, resource),
  }));
}

/** Gives a way to ask the stack afresh. The default one is passed over if it is not there, or is closed to the caller. */
export async function askStack(
  stack: string | undefined,
  { aws, terminal }: Command,
): Promise<() => Promise<StackWord>> {
  if (stack === undefined) return async () => SILENCE;
  const named = stack !== DEFAULT_STACK;
  try {
    const outputs = await outputsIfDeployed(aws, stack);
    if (!outputs && named) throw noSuchStack(stack);
    if (!outputs) return async () => SILENCE;
    const { table } = installationIn(aws, outputs, stack);
    await calling('dynamodb:BatchGetItem', () => pauseHold({ table }));
    return () => wordIn(table);
  } catch (error) {
    if (named || !(error instanceof AwsError) || error.failure.transient) throw error;
    terminal.warn(`the pause, windows and acceptances of a stack ${stack} were not consulted: ${error.message}`);
    return async () => SILENCE;
  }
}
