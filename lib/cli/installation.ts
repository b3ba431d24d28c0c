import { DynamoDBClient, QueryCommand } from '@aws-sdk/client-dynamodb';
import type { Aws } from '../aws/clients.js';
import { awsCode, calling } from '../aws/failure.js';
import { OUTPUTS } from '../config/runtime.js';
import type { Finding } from '../drift/finding.js';
import { DriftError } from '../errors.js';
import { FINDING_INDEX } from '../store/keys.js';
import { Table } from '../store/table.js';
import type { Guarded } from '../store/update.js';

export const DEFAULT_STACK = 'DriftResponder';

/** The flags of the commands that work on a deployed stack. */
export interface StackFlags {
  stack: string;
  region?: string;
  json?: boolean;
}

export interface Installation {
  table: Table;
  /** Absent where no rule reverts. */
  approvalQueue?: string;
}

/** Outputs are known by their descriptions, since their keys depend on where the construct is in the stack. */
export async function findInstallation(aws: Aws, StackName: string): Promise<Installation> {
  const { CloudFormationClient, DescribeStacksCommand } = await import('@aws-sdk/client-cloudformation');
  const { Stacks = [] } = await calling('cloudformation:DescribeStacks', () =>
    aws.client(CloudFormationClient).send(new DescribeStacksCommand({ StackName })),
  ).catch((error: unknown) => {
    if (awsCode(error) !== 'ValidationError') throw error;
    throw new DriftError(
      'bad-input',
      `there is no stack ${StackName} in this account and region; check --stack and --region`,
    );
  });
  const outputs = (description: string): string[] =>
    (Stacks[0]?.Outputs ?? []).flatMap(({ Description, OutputValue = '' }) =>
      Description === description ? OutputValue : [],
    );
  const [name, another] = outputs(OUTPUTS.table);
  if (!name)
    throw new DriftError('bad-input', `the stack ${StackName} holds no responder of this release; deploy it again`);
  if (another)
    throw new DriftError('bad-input', `the stack ${StackName} holds several responders; give each its own stack`);
  return { table: new Table(aws.client(DynamoDBClient), name), approvalQueue: outputs(OUTPUTS.approvals)[0] };
}

export async function findFinding({ table }: Installation, id: string): Promise<{ key: string; finding: Finding }> {
  if (!/^[0-9a-f]{12}$/.test(id))
    throw new DriftError('bad-input', `${id} is not a finding's id, which is 12 hexadecimal digits`);
  const { name, partition, sort } = FINDING_INDEX;
  const query = new QueryCommand({
    TableName: table.name,
    IndexName: name,
    KeyConditionExpression: '#partition = :finding AND #sort = :id',
    ExpressionAttributeNames: { '#partition': partition, '#sort': sort },
    ExpressionAttributeValues: { ':finding': { S: 'finding' }, ':id': { S: id } },
  });
  const key = (await calling('dynamodb:Query', () => table.client.send(query))).Items?.[0]?.pk?.S;
  const row = key && (await calling('dynamodb:BatchGetItem', () => table.get<Guarded<{ finding?: Finding }>>(key)));
  if (key && row && row.content?.finding?.id === id) return { key, finding: row.content.finding };
  throw new DriftError(
    'bad-input',
    `the stack lists no finding ${id}; check the id, or see whether a later finding has replaced it`,
  );
}
