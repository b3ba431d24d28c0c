import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { ACCOUNT, REGION } from '../aws/arn.js';
import { createAws } from '../aws/clients.js';
import { messageOf } from '../errors.js';
import { VERSION } from '../package.js';
import { DAY, HOUR, MINUTE } from '../time.js';
import { HISTORY_LENGTH } from '../trail/history.js';
import { type ExplainFlags, explainCommand } from './explain.js';
import { inventory } from './inventory.js';
import { scanCommand } from './scan.js';
import type { StateFlags } from './states.js';
import { type Streams, Terminal } from './terminal.js';

function shaped(pattern: RegExp, form: string): (value: string) => string {
  return (value) => {
    if (!pattern.test(value)) throw new InvalidArgumentError(`It must be ${form}.`);
    return value;
  };
}

function duration(value: string): number {
  const [, count, unit] = /^([1-9]\d*)([mhdw])$/.exec(value) ?? [];
  const length = Number(count) * { m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY }[unit as 'm' | 'h' | 'd' | 'w'];
  if (Number.isNaN(length)) throw new InvalidArgumentError('It must be a length of time, such as 30m, 12h or 7d.');
  if (length > HISTORY_LENGTH)
    throw new InvalidArgumentError("CloudTrail's event history goes back 90 days; give trail log files for more.");
  return length;
}

function withStateFlags(command: Command): Command {
  return command
    .option(
      '--state <source>',
      'a state file, a folder, s3://BUCKET[/PREFIX] or - (repeat for more)',
      (source: string, all: string[] = []) => [...all, source],
    )
    .option('--config <file>', 'the config file (default: drift-responder.yaml, if there is one)')
    .option('--account <id>', 'the account of entries that name none', shaped(ACCOUNT, '12 digits'))
    .option(
      '--region <region>',
      'the region of entries that name none, and for AWS calls',
      shaped(REGION, 'a region, such as eu-west-1'),
    )
    .option('--json', 'print only JSON');
}

/** Runs the command and gives its exit code. */
export async function run(args: readonly string[], streams: Streams): Promise<number> {
  const terminal = new Terminal(streams);
  const contextFor = ({ region }: StateFlags): Parameters<typeof inventory>[1] => ({
    terminal,
    aws: createAws(region ? { region } : {}),
  });
  let exitCode = 0;
  const program = new Command('drift-responder')
    .description(
      'Finds manual changes to what Terraform or OpenTofu manages in AWS. These commands need no deployed stack.',
    )
    .version(VERSION)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => streams.stdout.write(text),
      writeErr: (text) => streams.stderr.write(text),
      outputError: (text) =>
        terminal.warn(
          text
            .replace(/^error: /, '')
            .trim()
            .replaceAll('\n', ' '),
        ),
    });
  withStateFlags(program.command('inventory'))
    .description('list the entries in states, and how deeply each is covered')
    .action(async (flags: StateFlags) => {
      exitCode = await inventory(flags, contextFor(flags));
    });
  withStateFlags(program.command('explain'))
    .description('say which entries CloudTrail records changed, who did it, and the risk')
    .argument('[records...]', 'record files (gzipped too), folders, s3://BUCKET/PREFIX or -')
    .option('--since <duration>', "read CloudTrail's event history instead, such as 12h or 7d", duration)
    .option('--all', 'also list the records that changed nothing in the states')
    .action(async (files: string[], flags: ExplainFlags) => {
      exitCode = await explainCommand(files, flags, contextFor(flags));
    });
  withStateFlags(program.command('scan'))
    .description('compare states with what is live')
    .addHelpText(
      'after',
      '\nExits 0 for no drift, 2 for drift, and 1 if a state or a supported resource could not be read.',
    )
    .action(async (flags: StateFlags) => {
      exitCode = await scanCommand(flags, contextFor(flags));
    });
  try {
    await program.parseAsync(args, { from: 'user' });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    terminal.warn(messageOf(error));
    return 1;
  } finally {
    terminal.clearProgress();
  }
}
