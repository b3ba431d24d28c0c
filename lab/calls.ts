import type { IncomingMessage } from 'node:http';
import { ACCOUNT } from './emulator.js';

/** One HTTP request, in IAM's terms. */
export interface Call {
  /** The access key, which the runner sets to the function's name. */
  caller: string;
  action: string;
  resources: string[];
  /** Condition keys, in lower case. */
  context: Record<string, string[]>;
  body: string;
}

/** The end of each subresource's action. Deleting most of them takes the right to put them. */
const BUCKET_PARTS: Record<string, string> = {
  acl: 'BucketAcl',
  encryption: 'EncryptionConfiguration',
  policy: 'BucketPolicy',
  publicAccessBlock: 'BucketPublicAccessBlock',
  tagging: 'BucketTagging',
  versioning: 'BucketVersioning',
};

function s3Call({ method, url = '' }: IncomingMessage): Pick<Call, 'action' | 'resources'> {
  const { pathname, searchParams } = new URL(url, 'http://localhost');
  const path = decodeURIComponent(pathname).replace(/^\/|\/$/g, '');
  const part = Object.entries(BUCKET_PARTS).find(([parameter]) => searchParams.has(parameter))?.[1];
  const verb = method === 'GET' ? 'Get' : method === 'DELETE' && part === 'BucketPolicy' ? 'Delete' : 'Put';
  const read = searchParams.has('list-type') ? 'ListBucket' : path.includes('/') ? 'GetObject' : undefined;
  // Anything unforeseen gets a name that no policy allows.
  const action = part ? verb + part : (method === 'GET' && read) || `Unknown${method}`;
  return { action: `s3:${action}`, resources: [`arn:aws:s3:::${path}`] };
}

function lambdaCall(
  { method, url = '' }: IncomingMessage,
  arn: (resource: string) => string,
): Pick<Call, 'action' | 'resources'> {
  const name = /\/functions\/([^/]+)\/configuration/.exec(url)?.[1];
  const action = name ? `${method === 'GET' ? 'Get' : 'Update'}FunctionConfiguration` : `Unknown${method}`;
  return { action: `lambda:${action}`, resources: [arn(`function:${name}`)] };
}

interface Input {
  TableName?: string;
  IndexName?: string;
  RequestItems?: Record<string, { Keys?: Input['Key'][] } | { PutRequest?: Input; DeleteRequest?: Input }[]>;
  Key?: { pk?: { S: string } };
  Item?: { pk?: { S: string } };
  ExpressionAttributeNames?: Record<string, string>;
  QueueUrl?: string;
  Entries?: { Source?: string }[];
  [parameter: string]: unknown;
}

function targetsOf(
  service: string,
  input: Input,
  arn: (resource: string) => string,
): Pick<Call, 'resources'> & Partial<Call> {
  switch (service) {
    case 'dynamodb': {
      const tables = input.TableName ? [input.TableName] : Object.keys(input.RequestItems ?? {});
      const batched = Object.values(input.RequestItems ?? {}).flatMap((items) =>
        Array.isArray(items)
          ? items.map(({ PutRequest, DeleteRequest }) => PutRequest?.Item ?? DeleteRequest?.Key)
          : (items.Keys ?? []),
      );
      const keys = [input.Key, input.Item, ...batched].flatMap((item) => item?.pk?.S ?? []);
      const bareNames = `${input.UpdateExpression ?? ''}`.match(/(?<![#:\w])[a-z]\w*/g) ?? [];
      const attributes = [
        'pk',
        ...Object.keys(input.Item ?? {}),
        ...Object.values(input.ExpressionAttributeNames ?? {}),
        ...bareNames,
      ];
      return {
        resources: tables.map((table) =>
          table.startsWith('arn:') ? table : arn(`table/${table}${input.IndexName ? `/index/${input.IndexName}` : ''}`),
        ),
        context: { 'dynamodb:leadingkeys': keys, 'dynamodb:attributes': attributes },
      };
    }
    case 'sqs':
      return { resources: [arn(input.QueueUrl?.split('/').at(-1) ?? '')] };
    case 'events':
      if (!input.Entries)
        return { resources: [arn(['rule', input.EventBusName, input.Name ?? input.Rule].filter(Boolean).join('/'))] };
      return {
        resources: [arn('event-bus/default')],
        context: { 'events:source': input.Entries?.map(({ Source = '' }) => Source) ?? [] },
      };
    case 'iam':
      return {
        resources: [input.RoleName ? `arn:aws:iam::${ACCOUNT}:role/${input.RoleName}` : String(input.PolicyArn)],
      };
    case 'ec2': {
      const group = input.GroupId ?? input['ResourceId.1'];
      const rule = input['SecurityGroupRule.1.SecurityGroupRuleId'];
      return {
        resources: [
          group ? arn(`security-group/${group}`) : '*',
          ...(rule ? [arn(`security-group-rule/${rule}`)] : []),
        ],
      };
    }
    case 'cloudformation':
      return { resources: [arn(`stack/${input.StackName}`)] };
    case 'kms': {
      // The emulator's ciphertext starts with the id of its key.
      const keyId = Buffer.from(String(input.CiphertextBlob), 'base64').subarray(0, 36).toString();
      return { resources: [String(input.KeyId ?? arn(`key/${keyId}`))] };
    }
    default:
      return { resources: [String(input.TopicArn ?? input.SecretId ?? '*')] };
  }
}

export function callOf(request: IncomingMessage, body: string): Call {
  const [, caller = '', region = '', service = ''] =
    /Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)/.exec(request.headers.authorization ?? '') ?? [];
  if (service === 's3') return { caller, context: {}, body, ...s3Call(request) };
  const arn = (resource: string): string => `arn:aws:${service}:${region}:${ACCOUNT}:${resource}`;
  if (service === 'lambda') return { caller, context: {}, body, ...lambdaCall(request, arn) };
  const target = request.headers['x-amz-target']?.toString();
  const input: Input = target ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
  const operation = (target?.split('.').at(-1) ?? String(input.Action)).replace('SendMessageBatch', 'SendMessage');

  return { caller, action: `${service}:${operation}`, context: {}, body, ...targetsOf(service, input, arn) };
}
