import { setTimeout as sleep } from 'node:timers/promises';
import { credentialsOf, signedWith } from '../aws/assume.js';
import type { Aws } from '../aws/clients.js';
import { awsCode, calling } from '../aws/failure.js';
import { DriftError } from '../errors.js';
import { parseTemplate } from '../sources/cloudformation/template.js';
import { SECOND } from '../time.js';
import { type Deployed, deployedIn } from './deployed.js';

export interface Target {
  stack: string;
  account: string;
  region: string;
  /** The bootstrap's role that `cdk deploy` assumes. */
  deployRole: string;
}

export type Answer =
  | { is: 'deployed'; deployed: Deployed }
  | { is: 'absent' }
  | { is: 'signed-out' }
  | { is: 'unanswered'; reason: string };

const TIME_LIMIT = 10 * SECOND;

/** Such a stack was never made, so its template is only what was once attempted. */
const NEVER_CREATED = ['REVIEW_IN_PROGRESS', 'ROLLBACK_COMPLETE', 'ROLLBACK_FAILED'];

async function readStack(aws: Aws, { stack: StackName, region }: Target): Promise<Answer> {
  const { CloudFormationClient, DescribeStacksCommand, GetTemplateCommand } = await import(
    '@aws-sdk/client-cloudformation'
  );
  const client = aws.client(CloudFormationClient, region);
  const described = await calling('cloudformation:DescribeStacks', () =>
    client.send(new DescribeStacksCommand({ StackName })),
  ).catch((error: unknown) => {
    if (awsCode(error) !== 'ValidationError') throw error;
  });
  const [stack] = described?.Stacks ?? [];
  if (!stack || NEVER_CREATED.includes(stack.StackStatus ?? '')) return { is: 'absent' };
  const { TemplateBody = '' } = await calling('cloudformation:GetTemplate', () =>
    client.send(new GetTemplateCommand({ StackName })),
  );
  return { is: 'deployed', deployed: deployedIn(parseTemplate(StackName, TemplateBody), stack.Outputs ?? []) };
}

async function ask(aws: Aws, target: Target): Promise<Answer> {
  const { STSClient, GetCallerIdentityCommand } = await import('@aws-sdk/client-sts');
  const { Account } = await calling('sts:GetCallerIdentity', () =>
    aws.client(STSClient, target.region).send(new GetCallerIdentityCommand({})),
  );
  // The CDK does not pass --profile on to the app. Another account's "no such stack" would look like a first deployment.
  if (Account !== target.account)
    return { is: 'unanswered', reason: `the app's credentials are for account ${Account}` };
  try {
    return await readStack(aws, target);
  } catch (error) {
    if (!awsCode(error).startsWith('AccessDenied')) throw error;
    // A pipeline often has no right but to assume the CDK's roles.
    const advice = 'allow that, or cloudformation:DescribeStacks and cloudformation:GetTemplate';
    const assumption = { roleArn: target.deployRole, session: 'drift-responder-synth', advice };
    return readStack(signedWith(aws, credentialsOf(aws, assumption, Date.now)), target);
  }
}

/** What the stack has now. After the time limit a call may still be open, which the caller must not wait for. */
export function askStack(aws: Aws, target: Target): Promise<Answer> {
  const overdue: Answer = { is: 'unanswered', reason: `AWS gave no answer in ${TIME_LIMIT / SECOND} seconds` };
  const answer = ask(aws, target).catch((error: unknown): Answer => {
    if (!(error instanceof DriftError)) throw error;
    return { is: 'unanswered', reason: error.message };
  });
  return Promise.race([answer, sleep(TIME_LIMIT, overdue, { ref: false })]);
}
