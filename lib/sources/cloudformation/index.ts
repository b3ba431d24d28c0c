import type { Stack } from '@aws-sdk/client-cloudformation';
import type { Aws } from '../../aws/clients.js';
import { DriftError } from '../../errors.js';
import { textOf } from '../../json.js';
import type { Lock } from '../../locks/lock.js';
import { mayShare, type Place } from '../../state/entry.js';
import { shellWord } from '../../text.js';
import type { Access, IntentSource, Stored } from '../source.js';
import { namesStack, parseStateName, SCHEME, stateNameOf } from './names.js';
import { describeStack, describeStacks, isDeploying, isEmpty, versionOf } from './stacks.js';

function awsAt({ aws, reach }: Access, { account }: Place): Aws {
  const there = account === undefined ? aws : reach?.awsIn(account);
  if (!there)
    throw new DriftError(
      'bad-config',
      `its account ${account} is out of reach; list it in accounts, or give a command --role`,
    );
  return there;
}

function storedOf(aws: Aws, root: Stack, all: readonly Stack[], place: Place): Stored {
  const family = [root, ...all.filter(({ RootId }) => RootId === root.StackId)];
  const name = stateNameOf(root.StackName ?? '', place);
  // The root's version comes first, since a glance sees no other.
  const etag = family.map(versionOf).join(' ');
  return {
    name,
    etag,
    size: 0,
    named: true,
    midway: family.some(isDeploying) || undefined,
    async read(options) {
      const { readStack } = await import('./read.js');
      const entries = await readStack(aws, root, place.region, options.secretAttributes);
      return { name, etag, serial: 0, entries, writtenAt: Number(root.LastUpdatedTime ?? root.CreationTime) };
    },
  };
}

function lockOn(state: string): Lock {
  return { state, id: 'deployment' };
}

/** Stacks, whoever deploys them: CloudFormation itself, CDK, SAM or the Serverless Framework. */
export const cloudFormation: IntentSource = {
  scheme: SCHEME,
  tool: 'CloudFormation',
  listAction: 'cloudformation:DescribeStacks',
  nothingFound: 'no stack of that name was found; check the name, the account and the region',
  async list(access, location) {
    const aws = awsAt(access, location);
    const all = await describeStacks(aws, location.region);
    const roots = all.filter(
      (stack) => !stack.RootId && !isEmpty(stack) && namesStack(location, stack.StackName ?? ''),
    );
    const found = roots.map((root) => storedOf(aws, root, all, location));
    return { found, locks: found.filter(({ midway }) => midway).map(({ name }) => lockOn(name)) };
  },
  holds(location, name) {
    const { stack } = parseStateName(name);
    return name === stateNameOf(stack, location) && namesStack(location, stack);
  },
  async glance(access, name) {
    const { stack, ...place } = parseStateName(name);
    const found = await describeStack(awsAt(access, place), stack, place.region);
    const locked = found !== undefined && isDeploying(found);
    const version = found && !isEmpty(found) ? versionOf(found) : undefined;
    return {
      lock: locked ? lockOn(name) : undefined,
      isNewerThan: (etag) => !locked && etag?.split(' ')[0] !== version,
    };
  },
  isFirstDeployment({ write, request }, location) {
    const stack = write.service === 'cloudformation' && write.eventName === 'CreateStack' && textOf(request.stackName);
    return Boolean(stack && mayShare(write, location) && namesStack(location, stack));
  },
  repair: {
    command(state) {
      const { stack, region } = parseStateName(state);
      return [
        `aws cloudformation create-change-set --stack-name ${shellWord(stack)}${region ? ` --region ${region}` : ''}`,
        '--change-set-name revert-drift --deployment-mode REVERT_DRIFT --use-previous-template',
        '--capabilities CAPABILITY_NAMED_IAM CAPABILITY_AUTO_EXPAND',
      ].join(' ');
    },
    lead: (state) =>
      `To put it back through CloudFormation, make a drift-aware change set for ${state}, review it and execute it. It acts on the whole stack, not on this resource alone. Give each parameter with UsePreviousValue=true. With CDK, run \`cdk deploy --revert-drift\`.`,
  },
};
