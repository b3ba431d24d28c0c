import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { clientsFor, type Emulator, loopbackEnvironment, startEmulator } from './emulator.js';

const ENDPOINT_FILE = 'endpoint';

/** The emulator that `keepEmulator` is running for this folder. Stopping it does nothing. */
export function keptEmulator(folder: string): Emulator {
  if (!existsSync(join(folder, ENDPOINT_FILE)))
    throw new Error(`Start an emulator first: npx tsx lab/keep.ts ${folder}`);
  const endpoint = readFileSync(join(folder, ENDPOINT_FILE), 'utf8');
  const env = loopbackEnvironment(endpoint, folder);
  return {
    endpoint,
    region: 'us-east-1',
    scratch: folder,
    env,
    aws: clientsFor(endpoint),
    stop: async () => undefined,
  };
}

export async function keepEmulator(folder: string): Promise<Emulator> {
  if (existsSync(folder))
    throw new Error(`${folder} exists. What it holds belongs to an earlier emulator, so remove it first.`);
  const emulator = await startEmulator();
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, ENDPOINT_FILE), emulator.endpoint);
  return emulator;
}
