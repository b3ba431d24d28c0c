import { isTrue, objectsOf } from '../../json.js';
import { judged } from '../../risk.js';
import { ec2 } from '../api.js';
import { adds, attribute, edits, part, removes, replaces } from '../declare.js';
import type { Change, Kind, Setting } from '../kind.js';
import { eachItem, type Target, unlessDone } from '../restore.js';
import type { Direction } from '../security-group/rule.js';
import { from } from '../source.js';
import { entryOf, judgeRule, liveRules, namedRules, ruleWidens, statedRules } from './acl-rule.js';
import { given, granting, idItems, idsIn, networkKind } from './common.js';
import { named } from './reads.js';

const TYPES = ['aws_network_acl', 'aws_default_network_acl'];
const RULE_ATTRIBUTES = [
  ...['rule_number', 'egress', 'rule_action', 'protocol', 'cidr_block', 'ipv6_cidr_block'],
  ...['from_port', 'to_port', 'icmp_type', 'icmp_code'],
];

const acls = named((client, NetworkAclIds, NextToken) => client.describeNetworkAcls({ NetworkAclIds, NextToken }), {
  call: 'DescribeNetworkAcls',
  listOf: (page) => page.NetworkAcls,
  idOf: (acl) => acl.NetworkAclId,
});

async function writeRule(direction: Direction, target: Target, { expected, actual }: Change): Promise<unknown> {
  const client = await ec2(target);
  const rule = {
    NetworkAclId: target.id,
    Egress: direction === 'egress',
    RuleNumber: Number((expected ?? actual)?.key),
  };
  if (!expected) return unlessDone(client.deleteNetworkAclEntry(rule), 'InvalidNetworkAclEntry.NotFound');
  const input = { ...rule, ...entryOf(expected) };
  return actual
    ? client.replaceNetworkAclEntry(input)
    : unlessDone(client.createNetworkAclEntry(input), 'NetworkAclEntryAlreadyExists');
}

function rules(direction: Direction): Setting {
  const inline = attribute(direction, (blocks) => statedRules(direction, objectsOf(blocks)));
  const inRecord = namedRules(direction);
  const writes = {
    CreateNetworkAclEntry: adds(inRecord),
    ReplaceNetworkAclEntry: edits(inRecord),
    DeleteNetworkAclEntry: removes(inRecord),
  };
  return {
    label: direction === 'ingress' ? 'inbound rule' : 'outbound rule',
    parts: 'items',
    declared: {
      ...Object.fromEntries(TYPES.map((type) => [type, inline])),
      aws_network_acl_rule: {
        attributes: RULE_ATTRIBUTES,
        items: (rule) =>
          'protocol' in rule && isTrue(rule.egress) === (direction === 'egress')
            ? statedRules(direction, [rule])
            : undefined,
      },
    },
    live: from(acls, ({ Entries }) => liveRules(direction, Entries)),
    writes,
    judge: (change, { declared }) => judgeRule(direction, change, declared),
    secretRisk: 'medium',
    restore: eachItem(
      Object.keys(writes).flatMap((action) => granting(action, 'network-acl')),
      (target, change) => writeRule(direction, target, change),
      { widens: ruleWidens },
    ),
  };
}

/** Subnets join and leave a default ACL by themselves, so its own list is not compared. Moving one changes its link's id. */
const subnets: Setting = {
  label: 'subnet',
  parts: 'items',
  declared: { aws_network_acl: idsIn('subnet_ids'), aws_network_acl_association: idsIn('subnet_id') },
  live: from(acls, ({ Associations = [], IsDefault }) =>
    idItems(Associations.map(({ SubnetId }) => SubnetId)).map((item) => (IsDefault ? { ...item, loose: true } : item)),
  ),
  writes: { ReplaceNetworkAclAssociation: replaces },
  judge: ({ actual }) =>
    actual
      ? judged('medium', 'Subnet moved to this network ACL', "These rules now filter the subnet's traffic.")
      : judged(
          'high',
          'Subnet taken off its network ACL',
          'These rules no longer guard it, and others may allow more.',
        ),
  secretRisk: 'high',
  keysAreValues: true,
};

export const networkAcl: Kind = networkKind({
  name: 'network-acl',
  label: 'network ACL',
  types: TYPES,
  parts: { aws_network_acl_rule: part('network_acl_id'), aws_network_acl_association: part('network_acl_id') },
  prefix: 'acl',
  idParameter: 'networkAclId',
  // It is all that a call says of the ACL that a subnet leaves.
  otherTargets: (record) => given(record, 'associationId'),
  resourceType: 'network-acl',
  source: acls,
  tagsOf: ({ Tags }) => Tags,
  creates: ['CreateNetworkAcl'],
  deletes: ['DeleteNetworkAcl'],
  settings: { ingress: rules('ingress'), egress: rules('egress'), subnet_ids: subnets },
  page: 'NetworkAclDetails:networkAclId',
});
