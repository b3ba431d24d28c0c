import type { DefaultRetention, ObjectLockRetentionMode } from '@aws-sdk/client-s3';
import { type Json, objectsOf, textOf } from '../../json.js';
import { judged } from '../../risk.js';
import { type Concern, headline } from '../concerns.js';
import type { Setting } from '../kind.js';
import { attributeAt } from '../normal-form.js';
import { configuration, countOf } from './configuration.js';
import { bucketSource } from './source.js';

function strengthOf(members: Json | undefined): { days: number; isBinding: boolean } {
  const [{ mode, days = 0, years = 0 } = {}] = objectsOf(members);
  return { days: Number(days) + 365 * Number(years), isBinding: mode === 'COMPLIANCE' };
}

const concern: Concern = {
  judge(label, declared, live) {
    const [meant, actual] = [strengthOf(declared), strengthOf(live)];
    const what = headline(label, declared, live);
    if (actual.days < meant.days || (meant.isBinding && !actual.isBinding))
      return judged('high', what, 'New objects can be deleted sooner, or by more people, than the code allows.');
    return actual.isBinding
      ? judged('medium', what, 'New objects are locked for longer than the code says, and nobody can unlock them.')
      : judged('low', what, 'It is better protected than its code asks for.');
  },
  // One direction takes protection away. The other locks objects, which no later change undoes.
  widens: () => true,
  worst: 'high',
};

export const objectLock: Setting = configuration<DefaultRetention>({
  label: 'default retention',
  type: 'aws_s3_bucket_object_lock_configuration',
  attributes: ['rule'],
  stated(part) {
    const [{ mode, days, years } = {}] = objectsOf(attributeAt(part, 'rule.default_retention'));
    return { Mode: textOf(mode) as ObjectLockRetentionMode | undefined, Days: countOf(days), Years: countOf(years) };
  },
  source: bucketSource(
    's3:GetBucketObjectLockConfiguration',
    async (sdk, client, Bucket) =>
      (await client.send(new sdk.GetObjectLockConfigurationCommand({ Bucket }))).ObjectLockConfiguration?.Rule
        ?.DefaultRetention,
    'ObjectLockConfigurationNotFoundError',
  ),
  members: ({ Mode, Days, Years }) => [{ mode: Mode, days: countOf(Days), years: countOf(Years) }],
  // S3 names most of its events after their IAM actions, but not all.
  writes: ['PutBucketObjectLockConfiguration', 'PutObjectLockConfiguration'],
  concern,
  restore: {
    actions: ['s3:PutBucketObjectLockConfiguration'],
    send: (sdk, client, Bucket, DefaultRetention) =>
      client.send(
        new sdk.PutObjectLockConfigurationCommand({
          Bucket,
          ObjectLockConfiguration: { ObjectLockEnabled: 'Enabled', Rule: DefaultRetention && { DefaultRetention } },
        }),
      ),
  },
});
