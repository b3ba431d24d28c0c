import { isTrue, type Json, type JsonObject, objectsOf, textOf, textsOf } from '../../json.js';
import { type Judgement, judged } from '../../risk.js';
import { textsAt } from '../../trail/fields.js';
import type { TrailRecord } from '../../trail/record.js';
import { attribute, flag, main, part, replaces } from '../declare.js';
import type { Change, Item, Kind } from '../kind.js';
import { onePolicy, policySetting } from '../policies.js';
import { from } from '../source.js';
import { tagItems, tags } from '../tags.js';
import { acl } from './acl.js';
import { bucketSource } from './source.js';

const BLOCKS = [
  ['block_public_acls', 'BlockPublicAcls'],
  ['block_public_policy', 'BlockPublicPolicy'],
  ['ignore_public_acls', 'IgnorePublicAcls'],
  ['restrict_public_buckets', 'RestrictPublicBuckets'],
] as const;

const publicAccess = bucketSource(
  's3:GetBucketPublicAccessBlock',
  (sdk, client, Bucket) => client.send(new sdk.GetPublicAccessBlockCommand({ Bucket })),
  'NoSuchPublicAccessBlockConfiguration',
);
const policy = bucketSource(
  's3:GetBucketPolicy',
  (sdk, client, Bucket) => client.send(new sdk.GetBucketPolicyCommand({ Bucket })),
  'NoSuchBucketPolicy',
);
const versioning = bucketSource('s3:GetBucketVersioning', (sdk, client, Bucket) =>
  client.send(new sdk.GetBucketVersioningCommand({ Bucket })),
);
const encryption = bucketSource(
  's3:GetEncryptionConfiguration',
  (sdk, client, Bucket) => client.send(new sdk.GetBucketEncryptionCommand({ Bucket })),
  'ServerSideEncryptionConfigurationNotFoundError',
);
const tagging = bucketSource(
  's3:GetBucketTagging',
  (sdk, client, Bucket) => client.send(new sdk.GetBucketTaggingCommand({ Bucket })),
  'NoSuchTagSet',
);

function versioningItems(enabled: boolean, mfaDelete: boolean): Item[] {
  return [flag('versioning', enabled), flag('MFA delete', mfaDelete)];
}

/** A bucket with no rule gets AES256, though states from before 2023 show nothing. */
function encryptionItems(algorithm = 'AES256', key = '', bucketKey?: boolean): Item[] {
  const method = { key: 'method', value: { algorithm, key }, text: [key ? `${algorithm} with ${key}` : algorithm] };
  return [
    method,
    bucketKey === undefined ? { ...flag('bucket key', false), loose: true } : flag('bucket key', bucketKey),
  ];
}

function statedEncryption(rules: Json | undefined): Item[] {
  const [rule = {}] = objectsOf(rules);
  const [method] = objectsOf(rule.apply_server_side_encryption_by_default);
  const bucketKey = 'bucket_key_enabled' in rule ? isTrue(rule.bucket_key_enabled) : undefined;
  return encryptionItems(textOf(method?.sse_algorithm), textOf(method?.kms_master_key_id), bucketKey);
}

function judgeEncryption({ expected, actual }: Change): Judgement {
  if (actual?.key !== 'method')
    return judged('low', 'Bucket key setting changed', 'This affects KMS cost, not protection.');
  return textOf((expected?.value as JsonObject | undefined)?.algorithm)?.startsWith('aws:kms')
    ? judged(
        'high',
        'Encryption key removed or replaced',
        'New objects are no longer under the key, and the key policy, that the code chose.',
      )
    : judged('medium', 'Default encryption changed', 'Readers and writers with no right to the new key will fail.');
}

/** S3 Control's tag calls name the bucket by ARN, and so does `resources` when the parameters are dropped. */
function targetBuckets({ request, resources }: TrailRecord): string[] {
  const arns = [...textsAt(request, 'resourceArn'), ...resources];
  return [...textsOf(request.bucketName), ...arns.flatMap((arn) => /^arn:[\w-]+:s3:::([^/]+)$/.exec(arn)?.[1] ?? [])];
}

export const s3Bucket: Kind = {
  name: 's3-bucket',
  label: 'S3 bucket',
  service: 's3',
  regional: false,
  entries: {
    aws_s3_bucket: main('bucket'),
    aws_s3_bucket_public_access_block: part('bucket'),
    aws_s3_bucket_policy: part('bucket'),
    aws_s3_bucket_acl: part('bucket'),
    aws_s3_bucket_versioning: part('bucket'),
    aws_s3_bucket_server_side_encryption_configuration: part('bucket'),
  },
  targets: targetBuckets,
  creates: ['CreateBucket'],
  deletes: ['DeleteBucket'],
  settings: {
    public_access_block: {
      label: 'public access block',
      parts: 'whole',
      declared: {
        aws_s3_bucket_public_access_block: {
          attributes: BLOCKS.map(([name]) => name),
          items: (block) => BLOCKS.map(([name, field]) => flag(field, isTrue(block[name]))),
        },
      },
      live: from(publicAccess, (live) =>
        BLOCKS.map(([, field]) => flag(field, live?.PublicAccessBlockConfiguration?.[field] === true)),
      ),
      writes: { PutBucketPublicAccessBlock: replaces, DeleteBucketPublicAccessBlock: replaces },
      judge: ({ actual }) =>
        actual?.value === true
          ? judged(
              'low',
              'Public access block tightened',
              'Nothing is more exposed, though content that is meant to be public may not be.',
            )
          : judged(
              'high',
              'Public access block turned off',
              "A policy or ACL can now make this bucket's contents public, unless the account's own block is on.",
            ),
      secretRisk: 'high',
    },
    policy: {
      label: 'bucket policy',
      parts: 'whole',
      declared: {
        aws_s3_bucket: attribute('policy', (text) => (text === null ? undefined : onePolicy(text))),
        aws_s3_bucket_policy: attribute('policy', onePolicy),
      },
      live: from(policy, (live) => onePolicy(live?.Policy)),
      writes: { PutBucketPolicy: replaces, DeleteBucketPolicy: replaces },
      ...policySetting('resource'),
    },
    acl,
    versioning: {
      label: 'versioning',
      parts: 'whole',
      declared: {
        aws_s3_bucket: attribute('versioning', (blocks) => {
          const [block] = objectsOf(blocks);
          return versioningItems(isTrue(block?.enabled), isTrue(block?.mfa_delete));
        }),
        aws_s3_bucket_versioning: attribute('versioning_configuration', (blocks) => {
          const [block] = objectsOf(blocks);
          return versioningItems(block?.status === 'Enabled', block?.mfa_delete === 'Enabled');
        }),
      },
      live: from(versioning, (live) => versioningItems(live?.Status === 'Enabled', live?.MFADelete === 'Enabled')),
      writes: { PutBucketVersioning: replaces },
      judge: ({ actual }) =>
        actual?.value === true
          ? judged('low', `Bucket ${actual.key} turned on`, 'Objects are safer, though old versions add cost.')
          : judged(
              'high',
              `Bucket ${actual?.key} turned off`,
              'Objects that are overwritten or deleted may be lost for good.',
            ),
      secretRisk: 'high',
    },
    encryption: {
      label: 'default encryption',
      parts: 'whole',
      declared: {
        aws_s3_bucket: attribute('server_side_encryption_configuration', (blocks) =>
          statedEncryption(objectsOf(blocks)[0]?.rule),
        ),
        aws_s3_bucket_server_side_encryption_configuration: attribute('rule', statedEncryption),
      },
      live: from(encryption, (live) => {
        const [rule] = live?.ServerSideEncryptionConfiguration?.Rules ?? [];
        const method = rule?.ApplyServerSideEncryptionByDefault;
        return encryptionItems(method?.SSEAlgorithm, method?.KMSMasterKeyID, rule?.BucketKeyEnabled ?? false);
      }),
      writes: { PutBucketEncryption: replaces, DeleteBucketEncryption: replaces },
      judge: judgeEncryption,
      secretRisk: 'high',
    },
    tags: tags(
      ['aws_s3_bucket'],
      from(tagging, (live) => tagItems(live?.TagSet)),
      {
        PutBucketTagging: replaces,
        DeleteBucketTagging: replaces,
        TagResource: replaces,
        UntagResource: replaces,
      },
    ),
  },
  consolePath: (id) => `s3/buckets/${encodeURIComponent(id)}?tab=permissions`,
};
