import type { ModifyNetworkInterfaceAttributeRequest } from '@aws-sdk/client-ec2';
import { isTrue } from '../../json.js';
import { judged } from '../../risk.js';
import { ec2 } from '../api.js';
import { cosmetic, protection } from '../concerns.js';
import { part, sets } from '../declare.js';
import type { Kind } from '../kind.js';
import { plainSettings, type Update } from '../plain.js';
import { atOnce } from '../restore.js';
import { from } from '../source.js';
import { granting, idItems, idsIn, networkKind } from './common.js';
import { filtered } from './reads.js';

const interfaces = filtered(
  'network-interface-id',
  (client, Filters, NextToken) => client.describeNetworkInterfaces({ Filters, NextToken }),
  {
    call: 'DescribeNetworkInterfaces',
    listOf: (page) => page.NetworkInterfaces,
    idOf: (one) => one.NetworkInterfaceId,
  },
);

const update: Update<Partial<ModifyNetworkInterfaceAttributeRequest>> = {
  event: 'ModifyNetworkInterfaceAttribute',
  grants: granting('ModifyNetworkInterfaceAttribute', 'network-interface', 'instance'),
  send: async (target, patch) =>
    (await ec2(target)).modifyNetworkInterfaceAttribute({ ...patch, NetworkInterfaceId: target.id }),
};

const setting = plainSettings('aws_network_interface', interfaces, update);

export const networkInterface: Kind = networkKind({
  name: 'network-interface',
  label: 'network interface',
  types: ['aws_network_interface'],
  parts: { aws_network_interface_sg_attachment: part('network_interface_id') },
  prefix: 'eni',
  idParameter: 'networkInterfaceId',
  resourceType: 'network-interface',
  source: interfaces,
  tagsOf: ({ TagSet }) => TagSet,
  creates: ['CreateNetworkInterface'],
  deletes: ['DeleteNetworkInterface'],
  settings: {
    security_groups: {
      label: 'security group',
      // An interface always has a group before any attachment adds one.
      parts: 'extra',
      declared: {
        aws_network_interface: idsIn('security_groups'),
        aws_network_interface_sg_attachment: idsIn('security_group_id'),
      },
      live: from(interfaces, ({ Groups = [] }) => idItems(Groups.map(({ GroupId }) => GroupId))),
      writes: { ModifyNetworkInterfaceAttribute: sets('groupSet') },
      judge: ({ actual }) =>
        actual
          ? judged('high', 'Security group added', "Whatever the group's rules let in can reach this interface.")
          : judged('medium', 'Security group removed', 'Nothing is more exposed, but allowed traffic may be blocked.'),
      secretRisk: 'high',
      keysAreValues: true,
      restore: atOnce(
        [...update.grants, ...granting('ModifyNetworkInterfaceAttribute', 'security-group')],
        (target, after) => update.send(target, { Groups: after.map(({ key }) => key) }),
        { widens: ({ expected }) => expected !== undefined },
      ),
    },
    source_dest_check: setting({
      label: 'source and destination check',
      attribute: 'source_dest_check',
      live: ({ SourceDestCheck }) => SourceDestCheck,
      otherwise: true,
      parameter: 'sourceDestCheck',
      concern: protection('medium', "It can forward traffic, and send from other machines' addresses."),
      put: (on) => ({ SourceDestCheck: { Value: isTrue(on) } }),
    }),
    description: setting({
      label: 'description',
      attribute: 'description',
      live: ({ Description }) => Description,
      parameter: 'description',
      concern: cosmetic,
      put: (text) => ({ Description: { Value: String(text ?? '') } }),
    }),
  },
  console: 'ec2',
  page: 'NetworkInterface:networkInterfaceId',
});
