import { Aws, Duration, Lazy } from 'aws-cdk-lib';
import { ComparisonOperator, type IMetric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import type { Config } from '../config/schema.js';
import { DriftError } from '../errors.js';
import { acknowledge } from './acknowledge.js';
import { indexGrants, respondGrants, tickGrants } from './grants.js';
import type { Intake } from './intake.js';
import type { Operations } from './operations.js';
import { Worker } from './worker.js';

export interface WorkersProps {
  config: Config;
  operations: Operations;
  intake: Intake;
  table: ITable;
  topic: ITopic;
  /** Counts the index function's passes. */
  syncs: IMetric;
}

/** A function's variables have 4 KB in all. These leave room for the rest. */
const MAX_CONFIG_LENGTH = 2800;
const MAX_DEPLOYERS_LENGTH = 1200;

function withinLimit(text: string, limit: number, what: string, advice: string): string {
  if (text.length <= limit) return text;
  throw new DriftError(
    'bad-config',
    `${what} take ${text.length} characters, and a function's environment has room for ${limit}; ${advice}`,
  );
}

function letLogsUseKey({ key }: Operations): void {
  const logGroups = `arn:${Aws.PARTITION}:logs:${Aws.REGION}:${Aws.ACCOUNT_ID}:log-group:*`;
  key.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal(`logs.${Aws.REGION}.amazonaws.com`)],
      actions: ['kms:Encrypt', 'kms:Decrypt', 'kms:ReEncrypt*', 'kms:GenerateDataKey*', 'kms:DescribeKey'],
      resources: ['*'],
      conditions: { ArnLike: { 'kms:EncryptionContext:aws:logs:arn': logGroups } },
    }),
  );
}

function keepTime(scope: Construct, tick: Worker, index: Worker, { operations, intake, syncs }: WorkersProps): void {
  const everyMinute = new Rule(scope, 'EveryMinute', {
    ruleName: `${operations.prefix}-EveryMinute`,
    schedule: Schedule.rate(Duration.minutes(1)),
    targets: [new LambdaFunction(tick.function, { retryAttempts: 0 })],
  });
  // If the schedule, the tick or the index function stops, so does this metric.
  const silence = operations.alarm(
    'SilenceAlarm',
    syncs,
    'drift-responder is not looking at the states. Right after the first deployment, this clears by itself within minutes.',
    {
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      threshold: 1,
      evaluationPeriods: 6,
      treatMissingData: TreatMissingData.BREACHING,
    },
  );
  silence.node.addDependency(everyMinute, index);
  operations.alarm(
    'TickAlarm',
    tick.function.metricErrors(),
    "drift-responder's timer keeps failing, so delayed alerts are not sent.",
    { evaluationPeriods: 3 },
  );
  operations.alarm(
    'BacklogAlarm',
    intake.respondQueue.metricApproximateAgeOfOldestMessage(),
    'Writes have been waiting for drift-responder for half an hour.',
    { threshold: 1800 },
  );
}

/** The three functions, wired to their queues and their schedule. */
export function createWorkers(scope: Construct, props: WorkersProps): void {
  const { config, operations, intake, table, topic } = props;
  const { key, prefix } = operations;
  const { respondQueue, indexQueue } = intake;
  const { states, lockTables, stateEncryption, secretAttributes, deployers, logRetentionDays } = config;
  const granted = { config, table, key, topic, respondQueue, indexQueue, prefix };
  const alerting = { TABLE: table.tableName, TOPIC: topic.topicArn, ACCOUNT: Aws.ACCOUNT_ID };
  letLogsUseKey(operations);

  const indexConfig = JSON.stringify({ states, lockTables, stateEncryption, secretAttributes });
  const index = new Worker(scope, 'Index', {
    name: 'index',
    key,
    logRetentionDays,
    grants: indexGrants(granted),
    environment: {
      ...alerting,
      KEY: key.keyArn,
      RESPOND_QUEUE: respondQueue.queueUrl,
      RULES: JSON.stringify(intake.writeRules),
      CONFIG: withinLimit(
        indexConfig,
        MAX_CONFIG_LENGTH,
        'the state settings',
        'name whole buckets or shorter prefixes',
      ),
    },
  });
  index.consume(indexQueue, 2, false);
  acknowledge(
    index.role,
    'IAM5',
    "States and rules are found by prefix, keys are limited by encryption context, and CloudTrail's listing takes no resource.",
  );

  const respond = new Worker(scope, 'Respond', {
    name: 'respond',
    key,
    logRetentionDays,
    grants: respondGrants(granted),
    environment: {
      ...alerting,
      INDEX_QUEUE: indexQueue.queueUrl,
      DEPLOYERS: withinLimit(
        deployers.join(' '),
        MAX_DEPLOYERS_LENGTH,
        'the deployers',
        'use * to cover several roles',
      ),
      OWN_NAMES: Lazy.string({ produce: () => operations.names.join(' ') }),
    },
  });
  respond.consume(respondQueue, 4, true);
  acknowledge(
    respond.role,
    'IAM5',
    "It reads the settings of any group, role or bucket that a state names, and EC2's reads cannot be limited to resources.",
  );

  const tick = new Worker(scope, 'Tick', {
    name: 'tick',
    key,
    logRetentionDays,
    grants: tickGrants(granted),
    environment: { TABLE: table.tableName, RESPOND_QUEUE: respondQueue.queueUrl, INDEX_QUEUE: indexQueue.queueUrl },
  });
  acknowledge(tick.role, 'IAM5', 'The only wildcard is the family of GenerateDataKey actions, on its own key.');
  keepTime(scope, tick, index, props);

  // The respond function cannot refer to its own name here, and adds it when it starts.
  operations.names.push(table.tableName, index.function.functionName, tick.function.functionName);
  operations.names.push(
    ...[index, tick, respond].flatMap(({ role, logGroup }) => [role.roleName, logGroup.logGroupName]),
  );
}
