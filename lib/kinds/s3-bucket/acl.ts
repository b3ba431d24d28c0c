import type { GetBucketAclOutput } from '@aws-sdk/client-s3';
import { type Json, objectsOf, textOf, textsOf } from '../../json.js';
import { type Judgement, judged } from '../../risk.js';
import { replaces } from '../declare.js';
import type { Change, Item, Setting } from '../kind.js';
import { from } from '../source.js';
import { bucketSource } from './source.js';

const EVERYONE = 'everyone';
const ANY_ACCOUNT = 'every AWS account';
const LOG_DELIVERY = 'S3 log delivery';

const GROUPS = new Map([
  ['AllUsers', EVERYONE],
  ['AuthenticatedUsers', ANY_ACCOUNT],
  ['LogDelivery', LOG_DELIVERY],
]);

function grant(grantee: Json | undefined, permission: Json | undefined): Item {
  const name = String(grantee);
  const key = `${permission} for ${GROUPS.get(name.slice(name.lastIndexOf('/') + 1)) ?? name}`;
  return { key, value: key, text: [key] };
}

const CANNED = new Map<string, Item[]>([
  ['private', []],
  ['public-read', [grant(EVERYONE, 'READ')]],
  ['public-read-write', [grant(EVERYONE, 'READ'), grant(EVERYONE, 'WRITE')]],
  ['authenticated-read', [grant(ANY_ACCOUNT, 'READ')]],
  ['log-delivery-write', [grant(LOG_DELIVERY, 'WRITE'), grant(LOG_DELIVERY, 'READ_ACP')]],
]);

function liveGrants(acl: GetBucketAclOutput | undefined): Item[] {
  return (acl?.Grants ?? []).map(({ Grantee, Permission }) => {
    const item = grant(Grantee?.URI ?? Grantee?.ID, Permission);
    // A canned ACL implies the owner's grant without naming the owner.
    return Grantee?.ID === acl?.Owner?.ID && Permission === 'FULL_CONTROL' ? { ...item, loose: true } : item;
  });
}

function judgeGrant({ actual }: Change): Judgement {
  if (!actual) return judged('medium', 'ACL grant removed', 'Whatever relied on this grant will fail.');
  if (actual.key.endsWith(EVERYONE) || actual.key.endsWith(ANY_ACCOUNT)) {
    return judged(
      'critical',
      'Bucket made public by ACL',
      'People outside the account can list or change what is in this bucket.',
    );
  }
  return actual.key.endsWith(LOG_DELIVERY)
    ? judged('low', 'ACL grant added for log delivery', 'Only S3 itself gains access.')
    : judged('high', 'ACL grant added', 'Another account may now have access to this bucket.');
}

export const acl: Setting = {
  label: 'ACL grant',
  parts: 'whole',
  declared: {
    aws_s3_bucket: {
      attributes: ['grant', 'acl'],
      items(bucket) {
        const grants = objectsOf(bucket.grant).flatMap(({ uri, id, permissions }) =>
          textsOf(permissions).map((permission) => grant(textOf(uri) ?? id, permission)),
        );
        return grants.length > 0 ? grants : (CANNED.get(textOf(bucket.acl) ?? 'private') ?? 'unreadable');
      },
    },
    aws_s3_bucket_acl: {
      attributes: ['acl', 'access_control_policy'],
      // A canned name is what the code says; the grants beside it are only the last refresh.
      items: (part) =>
        CANNED.get(textOf(part.acl) ?? '') ??
        objectsOf(objectsOf(part.access_control_policy)[0]?.grant).map(({ grantee, permission }) => {
          const [who] = objectsOf(grantee);
          return grant(textOf(who?.uri) ?? who?.id, permission);
        }),
    },
  },
  live: from(
    bucketSource('s3:GetBucketAcl', (sdk, client, Bucket) => client.send(new sdk.GetBucketAclCommand({ Bucket }))),
    liveGrants,
  ),
  writes: { PutBucketAcl: replaces },
  judge: judgeGrant,
  secretRisk: 'high',
  keysAreValues: true,
};
