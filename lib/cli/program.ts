import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { ACCOUNT, REGION } from '../aws/arn.js';
import { createAws } from '../aws/clients.js';
import { messageOf } from '../errors.js';
import { VERSION } from '../package.js';
import { parseDuration } from '../time.js';
import { HISTORY_LENGTH } from '../trail/history.js';
import { type ApproveFlags, approve } from './approve.js';
import { type ExplainFlags, explainCommand } from './explain.js';
import { DEFAULT_STACK, type StackFlags } from './installation.js';
import { inventory } from './inventory.js';
import { pauseCommand, resumeCommand } from './pause.js';
import { type RevertFlags, revertCommand } from './revert.js';
import { scanCommand } from './scan.js';
import { show } from './show.js';
import type { StateFlags } from './states.js';
import { type Streams, Terminal } from './terminal.js';

function shaped(pattern: RegExp, form: string): (value: string) => string {
  return (value) => {
    if (!pattern.test(value)) throw new InvalidArgumentError(`It must be ${form}.`);
    return value;
  };
}

function duration(value: string): number {
  const length = parseDuration(value);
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

function withStackFlags(command: Command): Command {
  return command
    .option('--stack <name>', "the responder's stack", DEFAULT_STACK)
    .option('--region <region>', "the stack's region", shaped(REGION, 'a region, such as eu-west-1'))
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
      'Finds manual changes to what Terraform or OpenTofu manages in AWS, and puts them back. Only show, approve, pause and resume need a deployed stack.',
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
  withStateFlags(program.command('revert'))
    .description('put a resource, or one part of it, back as its state declares, with your own rights')
    .argument('<address>', "an entry's address, as terraform state list spells it")
    .option('--yes', 'do not ask; without it, and with no terminal, the plan is only printed')
    .option('--unconfirmed', "also restore what only a parent's copy in state lists")
    .action(async (address: string, flags: RevertFlags) => {
      exitCode = await revertCommand(address, flags, contextFor(flags));
    });
  withStackFlags(program.command('show'))
    .description("show a finding's differences and history")
    .argument('<finding>', 'its id, from an alert')
    .action(async (id: string, flags: StackFlags) => {
      exitCode = await show(id, flags, contextFor(flags));
    });
  withStackFlags(program.command('approve'))
    .description("approve a finding's revert, which the stack then makes")
    .argument('<finding>', 'its id, from an alert')
    .option('--plan <id>', 'approve only if this, from the alert, is still the plan')
    .option('--yes', 'approve the present plan without asking')
    .action(async (id: string, flags: ApproveFlags) => {
      exitCode = await approve(id, flags, contextFor(flags));
    });
  withStackFlags(program.command('pause'))
    .description("stop all of the stack's reverts")
    .option('--reason <text>', 'shown with each revert that is refused')
    .action(async (flags: StackFlags) => {
      exitCode = await pauseCommand(flags, contextFor(flags));
    });
  withStackFlags(program.command('resume'))
    .description('let the stack revert again')
    .action(async (flags: StackFlags) => {
      exitCode = await resumeCommand(flags, contextFor(flags));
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
