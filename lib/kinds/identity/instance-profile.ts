import { textOf, textsOf } from '../../json.js';
import { access } from '../concerns.js';
import { main } from '../declare.js';
import type { Kind } from '../kind.js';
import { plainSettings } from '../plain.js';
import { iamSource, iamTags, onEvery } from './iam.js';

const profile = iamSource(
  onEvery('instance-profile', 'GetInstanceProfile'),
  async (client, InstanceProfileName) => (await client.getInstanceProfile({ InstanceProfileName })).InstanceProfile,
);

const setting = plainSettings('aws_iam_instance_profile', profile);

export const instanceProfile: Kind = {
  name: 'iam-instance-profile',
  label: 'instance profile',
  service: 'iam',
  regional: false,
  caseless: true,
  entries: { aws_iam_instance_profile: main('name') },
  targets: ({ request }) => textsOf(request.instanceProfileName),
  creates: ['CreateInstanceProfile'],
  deletes: ['DeleteInstanceProfile'],
  settings: {
    // Restoring it would take iam:PassRole.
    role: setting({
      label: 'role',
      attribute: 'role',
      stated: (name) => textOf(name)?.toLowerCase() ?? null,
      live: (live) => live?.Roles?.[0]?.RoleName?.toLowerCase(),
      writes: ['AddRoleToInstanceProfile', 'RemoveRoleFromInstanceProfile'],
      concern: access('high', 'Every instance with this profile now has other permissions than its code gives it.'),
    }),
    tags: iamTags('aws_iam_instance_profile', profile, {
      sort: 'instance-profile',
      noun: 'InstanceProfile',
      tag: (client, InstanceProfileName, Tags) => client.tagInstanceProfile({ InstanceProfileName, Tags }),
      untag: (client, InstanceProfileName, TagKeys) => client.untagInstanceProfile({ InstanceProfileName, TagKeys }),
    }),
  },
  // The console has no page for a profile.
  consolePath: () => 'iam/home#/roles',
};
