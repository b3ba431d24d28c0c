import { keepEmulator } from './kept.js';
import { prepareAccount } from './lab.js';

// Exiting runs the handlers that stop the children.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(0));

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('Name a new folder: npx tsx lab/keep.ts FOLDER');
const emulator = await keepEmulator(folder);
await prepareAccount(emulator);
console.log(
  `The emulator is at ${emulator.endpoint}. Run a kind's suite with LAB_KEEP=${folder}. Stop process ${process.pid} to end it.`,
);
