import type { ModifyNetworkInterfaceAttributeRequest } from '@aws-sdk/client-ec2';
import { isTrue, objectsOf, textsOf } from '../../json.js';
import { unique } from '../../lists.js';
import { judged } from '../../risk.js';
import { textsAt } from '../../trail/fields.js';
import { arnOf, byId, ec2, everyPage } from '../api.js';
import { protection } from '../concerns.js';
import { attribute, part, sets } from '../declare.js';
import type { Kind } from '../kind.js';
import { plainSettings, type Update } from '../plain.js';
import { atOnce, readNow } from '../restore.js';
import { batched, from } from '../source.js';
import { attributeParameters, INSTANCE_ARN } from './instance.js';
import { members } from './shared.js';

const interfaces = batched(
  { actions: ['ec2:DescribeNetworkInterfaces'], resource: '*' },
  200,
  async (aws, ids, region) => {
    const { paginateDescribeNetworkInterfaces } = await import('@aws-sdk/client-ec2');
    const pages = paginateDescribeNetworkInterfaces(
      { client: await ec2({ aws, region }), pageSize: 1000 },
      { Filters: [{ Name: 'network-interface-id', Values: ids }] },
    );
    return byId(await everyPage(pages, (page) => page.NetworkInterfaces), (one) => one.NetworkInterfaceId);
  },
);

const modify: Update<Partial<ModifyNetworkInterfaceAttributeRequest>> = {
  event: 'ModifyNetworkInterfaceAttribute',
  grants: [arnOf('ec2', 'network-interface/*'), arnOf('ec2', 'security-group/*'), INSTANCE_ARN].map((resource) => ({
    actions: ['ec2:ModifyNetworkInterfaceAttribute'],
    resource,
  })),
  send: async (target, patch) =>
    (await ec2(target)).modifyNetworkInterfaceAttribute({ ...patch, NetworkInterfaceId: target.id }),
};

const setting = plainSettings('aws_instance', interfaces, modify);
const setsGroups = sets('groupSet', 'groups', 'groupId', 'securityGroupId');

/** It is apart from its instance because the console changes these settings with a call that names only the interface. */
export const instanceInterface: Kind = {
  name: 'ec2-instance-interface',
  label: 'network interface of an instance',
  service: 'ec2',
  regional: true,
  entries: {
    aws_instance: {
      main: true,
      // An interface that is brought to the instance has an entry of its own, which this one only echoes.
      ids: (all) =>
        objectsOf(all.network_interface).length > 0 ||
        objectsOf(all.primary_network_interface)[0]?.delete_on_termination === false
          ? []
          : textsOf(all.primary_network_interface_id),
    },
    aws_network_interface_sg_attachment: part('network_interface_id'),
  },
  targets: ({ request }) => [...textsAt(request, 'networkInterfaceId'), ...textsAt(request, 'instanceId')],
  parameters: attributeParameters,
  incidental: ['instanceId', 'networkInterfaceId'],
  creates: [],
  deletes: [],
  settings: {
    vpc_security_group_ids: {
      label: 'security group',
      parts: 'extra',
      declared: {
        // Every interface has a group, so an empty list is one that was never read.
        aws_instance: attribute('vpc_security_group_ids', (ids) =>
          textsOf(ids).length > 0 ? members(textsOf(ids)) : undefined,
        ),
        aws_network_interface_sg_attachment: attribute('security_group_id', (id) => members(textsOf(id))),
      },
      live: from(interfaces, ({ Groups }) => members(Groups?.map(({ GroupId }) => GroupId))),
      writes: { ModifyNetworkInterfaceAttribute: setsGroups, ModifyInstanceAttribute: setsGroups },
      judge: ({ actual }) =>
        actual
          ? judged('high', 'Security group attached', 'Whatever that group lets in now reaches the instance.')
          : judged('medium', 'Security group detached', 'Nothing is more exposed, but what it let in is cut off.'),
      secretRisk: 'high',
      keysAreValues: true,
      restore: atOnce(
        modify.grants,
        async (target, _after, changes) => {
          const live = ((await readNow(interfaces, target)).Groups ?? []).flatMap(({ GroupId }) => GroupId ?? []);
          const kept = live.filter((id) => !changes.some(({ actual }) => actual?.key === id));
          const Groups = unique([...kept, ...changes.flatMap(({ expected }) => expected?.key ?? [])]);
          return modify.send(target, { Groups });
        },
        { widens: ({ expected }) => expected !== undefined },
      ),
    },
    source_dest_check: {
      ...setting({
        label: 'source and destination check',
        attribute: 'source_dest_check',
        live: ({ SourceDestCheck }) => SourceDestCheck,
        otherwise: true,
        concern: protection('medium', 'It can now send and receive traffic for other addresses.'),
        put: (on) => ({ SourceDestCheck: { Value: isTrue(on) } }),
      }),
      writes: {
        ModifyNetworkInterfaceAttribute: sets('sourceDestCheck'),
        ModifyInstanceAttribute: sets('sourceDestCheck'),
      },
    },
  },
  consolePath: (id, region) =>
    `ec2/home?region=${region}#NetworkInterface:networkInterfaceId=${encodeURIComponent(id)}`,
};
