import { Aws } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { PolicyStatementProps } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { parseS3Uri } from '../aws/s3-objects.js';
import type { Config, StateLocation } from '../config/schema.js';
import { RULE_ACTIONS } from '../indexing/hearing.js';
import { TRAIL_ACTIONS } from '../indexing/trail-health.js';
import { readGrants } from '../kinds/registry.js';
import { unique } from '../lists.js';
import { EVENT_SOURCE } from '../notify/event.js';
import { DUE_INDEX, RESPOND_PREFIXES } from '../store/keys.js';
import { USE_KEY } from './operations.js';

export interface Granted {
  config: Config;
  table: ITable;
  key: IKey;
  topic: ITopic;
  respondQueue: IQueue;
  indexQueue: IQueue;
  /** Starts the names of the responder's rules. */
  prefix: string;
}

type Grant = PolicyStatementProps;

function arn(service: string, resource: string): string {
  return `arn:${Aws.PARTITION}:${service}:${Aws.REGION}:${Aws.ACCOUNT_ID}:${resource}`;
}

function bucketArn({ url }: StateLocation): string {
  return `arn:${Aws.PARTITION}:s3:::${parseS3Uri(url).bucket}`;
}

function objectArns(location: StateLocation): string[] {
  const prefix = parseS3Uri(location.url).key;
  const under = prefix === '' || prefix.endsWith('/') ? [`${prefix}*`] : [prefix, `${prefix}/*`];
  const workspaces = prefix === '' ? [] : under.map((key) => `${location.workspaceKeyPrefix}/*/${key}`);
  return [...under, ...workspaces].map((key) => `${bucketArn(location)}/${key}`);
}

/** Without it a missing lock file would look like a denied one. */
function listStates({ states }: Config): Grant {
  return { actions: ['s3:ListBucket'], resources: unique(states.map(bucketArn)) };
}

/** The table, the queues and the topic all use the key with their caller's rights. */
function useKey({ key }: Granted): Grant {
  return { actions: USE_KEY, resources: [key.keyArn] };
}

function announce({ topic }: Granted): Grant[] {
  return [
    { actions: ['sns:Publish'], resources: [topic.topicArn] },
    {
      actions: ['events:PutEvents'],
      resources: [arn('events', 'event-bus/default')],
      conditions: { StringEquals: { 'events:source': EVENT_SOURCE } },
    },
  ];
}

function send(...queues: IQueue[]): Grant {
  return { actions: ['sqs:SendMessage'], resources: queues.map(({ queueArn }) => queueArn) };
}

const CONDITIONAL_WRITES = ['dynamodb:PutItem', 'dynamodb:UpdateItem', 'dynamodb:DeleteItem'];

export function respondGrants(granted: Granted): Grant[] {
  const { table, config, indexQueue } = granted;
  const ownRows = {
    'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': RESPOND_PREFIXES.map((prefix) => `${prefix}#*`) },
  };
  const liveReads = readGrants().map(({ actions, resource }) => ({
    actions,
    resources: [resource.replace('{partition}', Aws.PARTITION).replace('{account}', Aws.ACCOUNT_ID)],
  }));
  return [
    { actions: ['dynamodb:BatchGetItem'], resources: [table.tableArn] },
    { actions: CONDITIONAL_WRITES, resources: [table.tableArn], conditions: ownRows },
    ...liveReads,
    listStates(config),
    send(indexQueue),
    ...announce(granted),
    useKey(granted),
  ];
}

export function indexGrants(granted: Granted): Grant[] {
  const { table, config, respondQueue } = granted;
  const { states, lockTables, stateEncryption } = config;
  const objects = unique(states.flatMap(objectArns));
  // With a bucket key, S3 gives the bucket's ARN as the context and not the object's.
  const throughS3 = {
    StringLike: {
      'kms:ViaService': 's3.*',
      'kms:EncryptionContext:aws:s3:arn': [...unique(states.map(bucketArn)), ...objects],
    },
  };
  const throughSecrets = {
    StringLike: {
      'kms:ViaService': 'secretsmanager.*',
      'kms:EncryptionContext:SecretARN': stateEncryption.passphraseSecrets,
    },
  };
  const tableArn = (name: string): string => (name.startsWith('arn:') ? name : arn('dynamodb', `table/${name}`));
  const anyKeyIf = (used: readonly string[]): string[] => (used.length > 0 ? ['*'] : []);
  return [
    {
      actions: ['dynamodb:BatchGetItem', 'dynamodb:BatchWriteItem', ...CONDITIONAL_WRITES],
      resources: [table.tableArn],
    },
    listStates(config),
    { actions: ['s3:GetObject'], resources: objects },
    { actions: ['kms:Decrypt'], resources: ['*'], conditions: throughS3 },
    { actions: ['kms:Decrypt'], resources: stateEncryption.kmsKeys },
    { actions: ['secretsmanager:GetSecretValue'], resources: stateEncryption.passphraseSecrets },
    { actions: ['kms:Decrypt'], resources: anyKeyIf(stateEncryption.passphraseSecrets), conditions: throughSecrets },
    { actions: ['dynamodb:Scan'], resources: lockTables.map(tableArn) },
    {
      actions: ['kms:Decrypt'],
      resources: anyKeyIf(lockTables),
      conditions: { StringLike: { 'kms:ViaService': 'dynamodb.*' } },
    },
    { actions: TRAIL_ACTIONS, resources: ['*'] },
    { actions: RULE_ACTIONS, resources: [`arn:${Aws.PARTITION}:events:*:${Aws.ACCOUNT_ID}:rule/${granted.prefix}-*`] },
    send(respondQueue),
    ...announce(granted),
    useKey(granted),
  ].filter(({ resources }) => resources?.length);
}

export function tickGrants(granted: Granted): Grant[] {
  const { table, respondQueue, indexQueue } = granted;
  const onlyDueTime = { 'ForAllValues:StringEquals': { 'dynamodb:Attributes': ['pk', DUE_INDEX.sort] } };
  return [
    { actions: ['dynamodb:Query'], resources: [`${table.tableArn}/index/${DUE_INDEX.name}`] },
    { actions: ['dynamodb:UpdateItem'], resources: [table.tableArn], conditions: onlyDueTime },
    send(respondQueue, indexQueue),
    useKey(granted),
  ];
}
