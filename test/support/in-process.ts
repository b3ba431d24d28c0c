import { PassThrough, Readable } from 'node:stream';
import { revertCommand } from '../../lib/cli/revert.js';
import { Terminal } from '../../lib/cli/terminal.js';

/** The revert command without a process of its own. `answer` makes it think that it has a terminal. */
export async function revertHere(aws, address, flags, answer) {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const stdin = answer ? Object.assign(new PassThrough(), { isTTY: true }) : Readable.from([]);
  stderr.on('data', async (chunk) => String(chunk).includes('[y/N]') && stdin.write(`${await answer()}\n`));
  const terminal = new Terminal({ stdin, stdout, stderr, env: {} });
  const exit = await revertCommand(address, { json: true, ...flags }, { aws, terminal });
  return { ...JSON.parse(stdout.read()), exit };
}
