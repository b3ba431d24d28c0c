import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

const running = new Set<ChildProcess>();
/** Commands that start others, as `cdk` does, each in a process group of its own. */
const leaders = new WeakSet<ChildProcess>();

function kill(child: ChildProcess): void {
  if (leaders.has(child) && child.pid) process.kill(-child.pid, 'SIGKILL');
  else child.kill('SIGKILL');
}

process.on('exit', () => {
  for (const child of running) kill(child);
});

/** Makes sure that a child does not outlive this process. */
export function owned<Child extends ChildProcess>(child: Child): Child {
  running.add(child);
  child.on('exit', () => running.delete(child));
  return child;
}

export async function stop(child: ChildProcess): Promise<void> {
  if (!running.has(child)) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  env: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string | Buffer;
}

/** Never synchronous, since the proxy in this process must keep answering. */
export async function runToEnd(command: string, args: string[], { env, cwd, input }: RunOptions): Promise<Finished> {
  const child = owned(spawn(command, args, { env, cwd, timeout: 400_000, detached: true }));
  leaders.add(child);
  child.stdin.on('error', () => undefined).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

export async function mustRun(command: string, args: string[], options: RunOptions): Promise<string> {
  const { code, stdout, stderr } = await runToEnd(command, args, options);
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} exited with ${code}:\n${stdout}\n${stderr}`);
  return stdout;
}
