import type { Kind } from '../kind.js';
import { ebsDefaultKey, ebsEncryption, ebsSnapshotBlock } from './ebs-defaults.js';
import { ebsSnapshot } from './ebs-snapshot.js';
import { ebsVolume } from './ebs-volume.js';
import { ecrRegistryPolicy, ecrScanning } from './ecr-registry.js';
import { ecrRepository } from './ecr-repository.js';
import { efsFileSystem } from './efs-file-system.js';
import { efsMountTarget } from './efs-mount-target.js';
import { s3Account } from './s3-account.js';

export const storage: Kind[] = [
  s3Account,
  ebsEncryption,
  ebsDefaultKey,
  ebsSnapshotBlock,
  ebsVolume,
  ebsSnapshot,
  efsFileSystem,
  efsMountTarget,
  ecrRepository,
  ecrRegistryPolicy,
  ecrScanning,
];
