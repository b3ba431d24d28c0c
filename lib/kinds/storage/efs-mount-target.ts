import { textsOf } from '../../json.js';
import { arnOf } from '../api.js';
import { exposure } from '../concerns.js';
import { main } from '../declare.js';
import type { Kind } from '../kind.js';
import { plainSettings } from '../plain.js';
import { GONE, oneByOne } from '../source.js';
import { efs, isGoing, onFileSystems } from './efs-api.js';

// EFS reads and writes the target's network interface with the caller's own rights.
const groups = oneByOne(
  {
    actions: [
      'elasticfilesystem:DescribeMountTargets',
      'ec2:DescribeNetworkInterfaceAttribute',
      'elasticfilesystem:DescribeMountTargetSecurityGroups',
    ],
    resource: '*',
  },
  'MountTargetNotFound',
  async (aws, MountTargetId, region) => {
    const client = await efs({ aws, region });
    const [found] = (await client.describeMountTargets({ MountTargetId })).MountTargets ?? [];
    return !found || isGoing(found) ? GONE : client.describeMountTargetSecurityGroups({ MountTargetId });
  },
);

const setting = plainSettings('aws_efs_mount_target', groups, {
  event: 'ModifyMountTargetSecurityGroups',
  grants: [
    onFileSystems('ModifyMountTargetSecurityGroups'),
    ...['network-interface/*', 'security-group/*'].map((pattern) => ({
      actions: ['ec2:ModifyNetworkInterfaceAttribute'],
      resource: arnOf('ec2', pattern),
    })),
  ],
  send: async (target, SecurityGroups: string[]) =>
    (await efs(target)).modifyMountTargetSecurityGroups({ MountTargetId: target.id, SecurityGroups }),
});

export const efsMountTarget: Kind = {
  name: 'efs-mount-target',
  label: 'EFS mount target',
  service: 'elasticfilesystem',
  regional: true,
  entries: { aws_efs_mount_target: main('id') },
  targets: ({ request, response }) => textsOf(request.mountTargetId ?? response.mountTargetId),
  creates: ['CreateMountTarget'],
  deletes: ['DeleteMountTarget'],
  settings: {
    security_groups: setting({
      label: 'security groups',
      attribute: 'security_groups',
      live: ({ SecurityGroups }) => SecurityGroups,
      writes: ['ModifyMountTargetSecurityGroups'],
      concern: exposure('high', 'Whoever the new group lets in can reach the file system.'),
      put: textsOf,
    }),
  },
  consolePath: (_, region) => `efs/home?region=${region}#/file-systems`,
};
