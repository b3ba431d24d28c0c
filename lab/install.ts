import { messageOf } from '../lib/errors.js';
import { installEmulator, installOracle } from './tools.js';

try {
  installEmulator();
  if (process.argv.includes('--full')) installOracle();
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
