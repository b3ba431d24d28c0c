import type { SnapshotBlockPublicAccessState } from '@aws-sdk/client-ec2';
import { ec2 } from '../api.js';
import { access, protection, ranked } from '../concerns.js';
import type { Kind } from '../kind.js';
import { plainSettings } from '../plain.js';
import { onePerRegion, regionSource, regionWide } from './regional.js';

function consolePath(_: string, region: string): string {
  return `ec2/home?region=${region}#Settings:tab=dataProtectionAndSecurity`;
}

const encryption = plainSettings(
  'aws_ebs_encryption_by_default',
  regionSource('ec2:GetEbsEncryptionByDefault', async (target) => (await ec2(target)).getEbsEncryptionByDefault({})),
  {
    event: 'EnableEbsEncryptionByDefault',
    grants: [regionWide('ec2:EnableEbsEncryptionByDefault', 'ec2:DisableEbsEncryptionByDefault')],
    async send(target, isOn: boolean) {
      const client = await ec2(target);
      return isOn ? client.enableEbsEncryptionByDefault({}) : client.disableEbsEncryptionByDefault({});
    },
  },
);

export const ebsEncryption: Kind = {
  name: 'ebs-encryption',
  label: 'EBS encryption default',
  service: 'ec2',
  ...onePerRegion('aws_ebs_encryption_by_default'),
  settings: {
    enabled: encryption({
      label: 'encryption by default',
      attribute: 'enabled',
      live: ({ EbsEncryptionByDefault }) => EbsEncryptionByDefault,
      otherwise: false,
      writes: ['EnableEbsEncryptionByDefault', 'DisableEbsEncryptionByDefault'],
      concern: protection('high', 'New volumes in this region can be unencrypted.'),
      put: (isOn) => isOn === true,
    }),
  },
  consolePath,
};

const defaultKey = plainSettings(
  'aws_ebs_default_kms_key',
  regionSource('ec2:GetEbsDefaultKmsKeyId', async (target) => (await ec2(target)).getEbsDefaultKmsKeyId({})),
  {
    event: 'ModifyEbsDefaultKmsKeyId',
    grants: [regionWide('ec2:ModifyEbsDefaultKmsKeyId')],
    send: async (target, KmsKeyId: string) => (await ec2(target)).modifyEbsDefaultKmsKeyId({ KmsKeyId }),
  },
);

export const ebsDefaultKey: Kind = {
  name: 'ebs-default-key',
  label: 'EBS default key',
  service: 'ec2',
  ...onePerRegion('aws_ebs_default_kms_key'),
  settings: {
    key_arn: defaultKey({
      label: 'default key',
      attribute: 'key_arn',
      live: ({ KmsKeyId }) => KmsKeyId,
      writes: ['ModifyEbsDefaultKmsKeyId', 'ResetEbsDefaultKmsKeyId'],
      concern: access('high', 'New volumes are no longer under the key, and the key policy, that the code chose.'),
      put: String,
    }),
  },
  consolePath,
};

const snapshotBlock = plainSettings(
  'aws_ebs_snapshot_block_public_access',
  regionSource('ec2:GetSnapshotBlockPublicAccessState', async (target) =>
    (await ec2(target)).getSnapshotBlockPublicAccessState({}),
  ),
  {
    event: 'EnableSnapshotBlockPublicAccess',
    grants: [regionWide('ec2:EnableSnapshotBlockPublicAccess', 'ec2:DisableSnapshotBlockPublicAccess')],
    async send(target, State: SnapshotBlockPublicAccessState) {
      const client = await ec2(target);
      return State === 'unblocked'
        ? client.disableSnapshotBlockPublicAccess({})
        : client.enableSnapshotBlockPublicAccess({ State });
    },
  },
);

export const ebsSnapshotBlock: Kind = {
  name: 'ebs-snapshot-block',
  label: 'EBS snapshot public access block',
  service: 'ec2',
  ...onePerRegion('aws_ebs_snapshot_block_public_access'),
  settings: {
    state: snapshotBlock({
      label: 'block on public snapshots',
      attribute: 'state',
      live: ({ State }) => State,
      otherwise: 'unblocked',
      writes: ['EnableSnapshotBlockPublicAccess', 'DisableSnapshotBlockPublicAccess'],
      concern: protection(
        'high',
        'Snapshots in this region can be public, and any that were before are so again.',
        ranked('unblocked', 'block-new-sharing', 'block-all-sharing'),
      ),
      put: (state) => state as SnapshotBlockPublicAccessState,
    }),
  },
  consolePath,
};
