import type { ObjectOwnership } from '@aws-sdk/client-s3';
import { protection, ranked, running } from '../concerns.js';
import { part } from '../declare.js';
import type { EntryRole, Setting } from '../kind.js';
import { plainSettings } from '../plain.js';
import { lifecycle, transitionMinimum } from './lifecycle.js';
import { logging } from './logging.js';
import { notification } from './notification.js';
import { objectLock } from './object-lock.js';
import { replication } from './replication.js';
import { bucketSource, onBuckets, withBucket } from './source.js';
import { cors, website } from './web.js';

const ownershipControls = bucketSource(
  's3:GetBucketOwnershipControls',
  (sdk, client, Bucket) => client.send(new sdk.GetBucketOwnershipControlsCommand({ Bucket })),
  'OwnershipControlsNotFoundError',
);

const ownership = plainSettings('aws_s3_bucket_ownership_controls', ownershipControls, {
  event: 'PutBucketOwnershipControls',
  grants: onBuckets('s3:PutBucketOwnershipControls'),
  send: (target, ObjectOwnership: ObjectOwnership) =>
    withBucket(target, (sdk, client, Bucket) =>
      client.send(
        new sdk.PutBucketOwnershipControlsCommand({ Bucket, OwnershipControls: { Rules: [{ ObjectOwnership }] } }),
      ),
    ),
})({
  label: 'object ownership',
  attribute: 'rule.object_ownership',
  live: (live) => live?.OwnershipControls?.Rules?.[0]?.ObjectOwnership,
  otherwise: 'ObjectWriter',
  writes: ['PutBucketOwnershipControls', 'DeleteBucketOwnershipControls'],
  concern: protection(
    'high',
    'ACLs can give access to objects, and other accounts can own what they upload.',
    ranked('ObjectWriter', 'BucketOwnerPreferred', 'BucketOwnerEnforced'),
  ),
  put: (value) => value as ObjectOwnership,
});

const acceleration = bucketSource('s3:GetAccelerateConfiguration', (sdk, client, Bucket) =>
  client.send(new sdk.GetBucketAccelerateConfigurationCommand({ Bucket })),
);

const accelerate = plainSettings('aws_s3_bucket_accelerate_configuration', acceleration, {
  event: 'PutAccelerateConfiguration',
  grants: onBuckets('s3:PutAccelerateConfiguration'),
  send: (target, Status: 'Enabled' | 'Suspended') =>
    withBucket(target, (sdk, client, Bucket) =>
      client.send(new sdk.PutBucketAccelerateConfigurationCommand({ Bucket, AccelerateConfiguration: { Status } })),
    ),
})({
  label: 'transfer acceleration',
  attribute: 'status',
  stated: (status) => status === 'Enabled',
  live: (live) => live?.Status === 'Enabled',
  writes: ['PutAccelerateConfiguration', 'PutBucketAccelerateConfiguration'],
  concern: running('medium', 'Clients that use the accelerated endpoint will fail.'),
  put: (isOn) => (isOn ? 'Enabled' : 'Suspended'),
});

/** The settings of a bucket that only their own parts declare. */
export const configurations: Record<string, Setting> = {
  logging,
  ownership_controls: ownership,
  lifecycle,
  transition_default_minimum_object_size: transitionMinimum,
  cors,
  website,
  object_lock: objectLock,
  replication,
  notification,
  accelerate,
};

/** A directory bucket can have a lifecycle part too, but belongs to another service. */
const GENERAL_PURPOSE = /^(?!.*--x-s3$)/;

export const configurationParts: Record<string, EntryRole> = Object.fromEntries(
  Object.values(configurations)
    .flatMap(({ declared }) => Object.keys(declared))
    .map((type) => [type, part('bucket', GENERAL_PURPOSE)]),
);
