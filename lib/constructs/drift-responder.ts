import { Aws, CfnOutput, Duration, Lazy, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { ComparisonOperator, Metric, type MetricOptions, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import {
  AttributeType,
  BillingMode,
  type ITable,
  ProjectionType,
  Table,
  TableEncryption,
} from 'aws-cdk-lib/aws-dynamodb';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { type ITopic, SubscriptionFilter } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Construct } from 'constructs';
import { METRICS_NAMESPACE, type MetricName } from '../config/runtime.js';
import { type Config, type DriftResponderProps, parseConfig } from '../config/schema.js';
import { DriftError } from '../errors.js';
import { groupBy } from '../lists.js';
import { atLeast, RISKS } from '../risk.js';
import { DUE_INDEX } from '../store/keys.js';
import { acknowledge } from './acknowledge.js';
import { indexGrants, respondGrants, tickGrants } from './grants.js';
import { Intake } from './intake.js';
import { Operations } from './operations.js';
import { Worker } from './worker.js';
import { WriteTrail } from './write-trail.js';

/** A function's variables have 4 KB in all. These leave room for the rest. */
const MAX_CONFIG_LENGTH = 3000;
const MAX_DEPLOYERS_LENGTH = 1200;

function withinLimit(text: string, limit: number, what: string, advice: string): string {
  if (text.length <= limit) return text;
  throw new DriftError(
    'bad-config',
    `${what} take ${text.length} characters, and a function's environment has room for ${limit}; ${advice}`,
  );
}

/**
 * Hears manual changes, compares them with Terraform or OpenTofu state, and reports them. Outside us-east-1 it adds a
 * second stack to the app, which forwards the global services' events. It changes nothing that it watches.
 */
export class DriftResponder extends Construct {
  /** Alerts as text, with the message attributes `risk` and `type`. */
  readonly alertTopic: ITopic;
  /** The responder's own CloudWatch alarms. */
  readonly healthTopic: ITopic;
  /** The index and the findings. It outlives the stack. */
  readonly table: ITable;
  /** Encrypts the table, queues, topics and logs. It outlives the stack. */
  readonly key: IKey;

  constructor(scope: Construct, id: string, props: DriftResponderProps) {
    super(scope, id);
    const config = parseConfig(props, `DriftResponder ${id}`);
    if (config.states.length === 0)
      throw new DriftError('bad-config', `DriftResponder ${id}: states must name at least one S3 location`);

    // The table, key and topics get their logical ids from these paths. Changing one would replace it on upgrade.
    const operations = new Operations(
      this,
      'Operations',
      config.notify.map(({ email }) => email),
      RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
    );
    this.key = operations.key;
    this.healthTopic = operations.healthTopic;
    this.alertTopic = operations.topic('Alerts', 'drift-responder');
    this.table = this.#createTable();
    this.#subscribe(config);
    this.#createWorkers(config, operations, new Intake(this, 'Intake', config, operations));
    if (config.createTrail) new WriteTrail(this, 'Trail');
    new CfnOutput(this, 'AlertTopicArn', {
      value: this.alertTopic.topicArn,
      description: 'Subscribe to this for alerts',
    });
  }

  /** One of the responder's own metrics, summed over five minutes unless `options` say otherwise. */
  metric(metricName: MetricName, options?: MetricOptions): Metric {
    return new Metric({
      namespace: METRICS_NAMESPACE,
      metricName,
      dimensionsMap: { service: Aws.STACK_NAME },
      statistic: 'Sum',
      ...options,
    });
  }

  #createTable(): Table {
    const table = new Table(this, 'Table', {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      encryption: TableEncryption.CUSTOMER_MANAGED,
      encryptionKey: this.key,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      timeToLiveAttribute: 'expiresAt',
      removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
    });
    table.addGlobalSecondaryIndex({
      indexName: DUE_INDEX.name,
      partitionKey: { name: DUE_INDEX.partition, type: AttributeType.STRING },
      sortKey: { name: DUE_INDEX.sort, type: AttributeType.NUMBER },
      projectionType: ProjectionType.KEYS_ONLY,
    });
    return table;
  }

  #subscribe({ notify }: Config): void {
    for (const [email, recipients] of groupBy(notify, (recipient) => recipient.email)) {
      const allowlist = RISKS.filter((risk) => recipients.some(({ minRisk }) => atLeast(risk, minRisk)));
      this.alertTopic.addSubscription(
        new EmailSubscription(email, { filterPolicy: { risk: SubscriptionFilter.stringFilter({ allowlist }) } }),
      );
    }
  }

  #createWorkers(config: Config, operations: Operations, { respondQueue, indexQueue, undelivered }: Intake): void {
    const { table, key, alertTopic: topic } = this;
    const { states, lockTables, stateEncryption, secretAttributes, logRetentionDays } = config;
    key.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal(`logs.${Aws.REGION}.amazonaws.com`)],
        actions: ['kms:Encrypt', 'kms:Decrypt', 'kms:ReEncrypt*', 'kms:GenerateDataKey*', 'kms:DescribeKey'],
        resources: ['*'],
        conditions: {
          ArnLike: {
            'kms:EncryptionContext:aws:logs:arn': `arn:${Aws.PARTITION}:logs:${Aws.REGION}:${Aws.ACCOUNT_ID}:log-group:*`,
          },
        },
      }),
    );
    const granted = { config, table, key, topic, respondQueue, indexQueue };
    const indexConfig = Stack.of(this).toJsonString({ states, lockTables, stateEncryption, secretAttributes });
    const index = new Worker(this, 'Index', {
      name: 'index',
      key,
      logRetentionDays,
      grants: indexGrants(granted),
      environment: {
        TABLE: table.tableName,
        TOPIC: topic.topicArn,
        KEY: key.keyArn,
        RESPOND_QUEUE: respondQueue.queueUrl,
        CONFIG: indexConfig,
      },
    });
    withinLimit(
      JSON.stringify({ states, lockTables, stateEncryption, secretAttributes }),
      MAX_CONFIG_LENGTH,
      'the state settings',
      'name whole buckets or shorter prefixes',
    );
    const tick = new Worker(this, 'Tick', {
      name: 'tick',
      key,
      logRetentionDays,
      grants: tickGrants(granted),
      environment: { TABLE: table.tableName, RESPOND_QUEUE: respondQueue.queueUrl, INDEX_QUEUE: indexQueue.queueUrl },
    });
    const respond = new Worker(this, 'Respond', {
      name: 'respond',
      key,
      logRetentionDays,
      grants: respondGrants(granted),
      environment: {
        TABLE: table.tableName,
        TOPIC: topic.topicArn,
        INDEX_QUEUE: indexQueue.queueUrl,
        ACCOUNT: Aws.ACCOUNT_ID,
        DEPLOYERS: withinLimit(
          config.deployers.join(' '),
          MAX_DEPLOYERS_LENGTH,
          'the deployers',
          'use * to cover several roles',
        ),
        OWN_NAMES: Lazy.string({ produce: () => operations.names.join(' ') }),
      },
    });
    respond.consume(respondQueue, 4, true);
    index.consume(indexQueue, 2, false);
    acknowledge(
      respond.role,
      'IAM5',
      "It reads the settings of any group, role or bucket that a state names, and EC2's reads cannot be limited to resources.",
    );
    acknowledge(
      index.role,
      'IAM5',
      "States are found by prefix, their keys are limited by encryption context, and CloudTrail's listing takes no resource.",
    );
    acknowledge(tick.role, 'IAM5', 'The only wildcard is the family of GenerateDataKey actions, on its own key.');

    const everyMinute = new Rule(this, 'EveryMinute', {
      schedule: Schedule.rate(Duration.minutes(1)),
      targets: [new LambdaFunction(tick.function, { retryAttempts: 0, deadLetterQueue: undelivered })],
    });
    // Silence is the fault here: if the schedule, the tick or the index function stops, this metric does.
    const silence = {
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      threshold: 1,
      evaluationPeriods: 6,
      treatMissingData: TreatMissingData.BREACHING,
    };
    operations.alarm(
      'SilenceAlarm',
      this.metric('Syncs'),
      'drift-responder has not looked at the states for half an hour.',
      silence,
    );
    operations.alarm(
      'TickAlarm',
      tick.function.metricErrors(),
      "drift-responder's timer keeps failing, so delayed alerts are not sent.",
      { evaluationPeriods: 3 },
    );
    operations.alarm(
      'BacklogAlarm',
      respondQueue.metricApproximateAgeOfOldestMessage(),
      'Writes have been waiting for drift-responder for half an hour.',
      { threshold: 1800 },
    );
    const workerNames = [index, tick, respond].flatMap(({ role, logGroup }) => [role.roleName, logGroup.logGroupName]);
    operations.names.push(
      table.tableName,
      everyMinute.ruleName,
      index.function.functionName,
      tick.function.functionName,
      ...workerNames,
    );
  }
}
