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

const BUCKET_ACTIONS: Record<string, string> = {
  acl: 'GetBucketAcl',
  encryption: 'GetEncryptionConfiguration',
  'list-type': 'ListBucket',
  policy: 'GetBucketPolicy',
  publicAccessBlock: 'GetBucketPublicAccessBlock',
  tagging: 'GetBucketTagging',
  versioning: 'GetBucketVersioning',
};

function s3Call({ method, url = '' }: IncomingMessage): Pick<Call, 'action' | 'resources'> {
  const { pathname, searchParams } = new URL(url, 'http://localhost');
  const path = decodeURIComponent(pathname).replace(/^\/|\/$/g, '');
  const named = Object.entries(BUCKET_ACTIONS).find(([parameter]) => searchParams.has(parameter))?.[1];
  // Anything unforeseen gets a name that no policy allows.
  const action = method === 'GET' ? (named ?? (path.includes('/') ? 'GetObject' : undefined)) : undefined;
  return { action: `s3:${action ?? `Unknown${method}`}`, resources: [`arn:aws:s3:::${path}`] };
}

interface Input {
  TableName?: string;
  IndexName?: string;
  RequestItems?: object;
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
      const key = (input.Key ?? input.Item)?.pk?.S;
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
        context: { 'dynamodb:leadingkeys': key ? [key] : [], 'dynamodb:attributes': attributes },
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
      return { resources: [`arn:aws:iam::${ACCOUNT}:role/${input.RoleName}`] };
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
  const target = request.headers['x-amz-target']?.toString();
  const input: Input = target ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
  const operation = (target?.split('.').at(-1) ?? String(input.Action)).replace('SendMessageBatch', 'SendMessage');
  const arn = (resource: string): string => `arn:aws:${service}:${region}:${ACCOUNT}:${resource}`;
  return { caller, action: `${service}:${operation}`, context: {}, body, ...targetsOf(service, input, arn) };
}
