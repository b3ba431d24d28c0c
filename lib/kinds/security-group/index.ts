import type { SecurityGroup, SecurityGroupRule } from '@aws-sdk/client-ec2';
import type { Aws } from '../../aws/clients.js';
import { calling } from '../../aws/failure.js';
import { isTrue, type Json, type JsonObject, objectsOf, textOf, textsOf } from '../../json.js';
import { groupBy } from '../../lists.js';
import { adds, attribute, edits, main, part, removes } from '../declare.js';
import type { Declaration, Item, Kind, Setting } from '../kind.js';
import { batched, from } from '../source.js';
import { ec2Tag, namedTags, restoreEc2Tags, tagItems, tags } from '../tags.js';
import { namedRules, targetGroups } from './records.js';
import { GROUP_ARN, restoreRules } from './restore.js';
import { ruleJudge } from './risk.js';
import { type Direction, ruleItem } from './rule.js';

const GROUP_TYPES = ['aws_security_group', 'aws_default_security_group'];
const FILTER_LIMIT = 200;

// A filter passes over unknown ids, where `GroupIds` would fail the whole batch.
const byGroup = (ids: string[]): { Filters: { Name: string; Values: string[] }[] } => ({
  Filters: [{ Name: 'group-id', Values: ids }],
});

async function describeGroups(aws: Aws, ids: string[], region?: string): Promise<Map<string, SecurityGroup>> {
  const { EC2Client, paginateDescribeSecurityGroups } = await import('@aws-sdk/client-ec2');
  const found = new Map<string, SecurityGroup>();
  for await (const page of paginateDescribeSecurityGroups(
    { client: aws.client(EC2Client, region), pageSize: 1000 },
    byGroup(ids),
  )) {
    for (const group of page.SecurityGroups ?? []) found.set(group.GroupId ?? '', group);
  }
  return found;
}

async function describeRules(aws: Aws, ids: string[], region?: string): Promise<Map<string, SecurityGroupRule[]>> {
  const { EC2Client, paginateDescribeSecurityGroupRules } = await import('@aws-sdk/client-ec2');
  const all: SecurityGroupRule[] = [];
  for await (const page of paginateDescribeSecurityGroupRules(
    { client: aws.client(EC2Client, region), pageSize: 1000 },
    byGroup(ids),
  )) {
    all.push(...(page.SecurityGroupRules ?? []));
  }
  const found = new Map<string, SecurityGroupRule[]>(groupBy(all, (rule) => rule.GroupId ?? ''));
  // A group with no rules looks just like a deleted one.
  const bare = ids.filter((id) => !found.has(id));
  if (bare.length > 0) {
    const existing = await calling('ec2:DescribeSecurityGroups', () => describeGroups(aws, bare, region));
    for (const id of existing.keys()) found.set(id, []);
  }
  return found;
}

// EC2's Describe calls cannot be limited to resources.
const groups = batched({ actions: ['ec2:DescribeSecurityGroups'], resource: '*' }, FILTER_LIMIT, describeGroups);
const rules = batched(
  { actions: ['ec2:DescribeSecurityGroupRules', 'ec2:DescribeSecurityGroups'], resource: '*' },
  FILTER_LIMIT,
  describeRules,
);

function liveRule(direction: Direction, rule: SecurityGroupRule): Item {
  const peer = rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId ?? rule.ReferencedGroupInfo?.GroupId ?? '';
  const item = ruleItem(direction, {
    protocol: rule.IpProtocol,
    from: rule.FromPort,
    to: rule.ToPort,
    peer,
    description: rule.Description,
  });
  return { ...item, ref: rule.SecurityGroupRuleId };
}

const PEER_ATTRIBUTES = [
  'cidr_blocks',
  'ipv6_cidr_blocks',
  'prefix_list_ids',
  'security_groups',
  'source_security_group_id',
  'cidr_ipv4',
  'cidr_ipv6',
  'prefix_list_id',
  'referenced_security_group_id',
];
const RULE_ATTRIBUTES = [...PEER_ATTRIBUTES, 'protocol', 'ip_protocol', 'from_port', 'to_port', 'description'];

/** A block in state holds one rule for each of its peers. */
function statedRules(direction: Direction, blocks: JsonObject[], group: Json | undefined): Item[] | 'unreadable' {
  // A group given by name, as a default VPC allows, cannot be matched with the ids that AWS reports.
  if (blocks.some((block) => textsOf(block.security_groups).some((peer) => !peer.includes('sg-')))) return 'unreadable';
  return blocks.flatMap((block) => {
    const peers = [
      ...PEER_ATTRIBUTES.flatMap((name) => textsOf(block[name])),
      ...(isTrue(block.self) ? textsOf(group) : []),
    ];
    const { from_port: from, to_port: to, description } = block;
    return peers.map((peer) =>
      ruleItem(direction, { protocol: block.protocol ?? block.ip_protocol, from, to, peer, description }),
    );
  });
}

function ruleResource(direction: Direction, pinned?: true): Declaration {
  return {
    attributes: RULE_ATTRIBUTES,
    items(rule) {
      if ((rule.type ?? direction) !== direction) return undefined;
      const items = statedRules(direction, [rule], rule.security_group_id);
      const ref = textOf(rule.security_group_rule_id) ?? (pinned && textOf(rule.id));
      return items === 'unreadable' ? items : items.map((item) => ({ ...item, ref, pinned }));
    },
  };
}

function ruleSetting(direction: Direction): Setting {
  const suffix = direction === 'ingress' ? 'Ingress' : 'Egress';
  const inline = attribute(direction, (blocks, group) => statedRules(direction, objectsOf(blocks), group.id));
  const named = namedRules(direction);
  return {
    label: direction === 'ingress' ? 'inbound rule' : 'outbound rule',
    parts: 'items',
    declared: {
      ...Object.fromEntries(GROUP_TYPES.map((type) => [type, inline])),
      aws_security_group_rule: ruleResource(direction),
      [`aws_vpc_security_group_${direction}_rule`]: ruleResource(direction, true),
    },
    live: from(rules, (all) =>
      all
        .filter((rule) => Boolean(rule.IsEgress) === (direction === 'egress'))
        .map((rule) => liveRule(direction, rule)),
    ),
    writes: {
      [`AuthorizeSecurityGroup${suffix}`]: adds(named),
      [`RevokeSecurityGroup${suffix}`]: removes(named),
      [`UpdateSecurityGroupRuleDescriptions${suffix}`]: edits(named),
      ModifySecurityGroupRules: edits(named),
    },
    judge: ruleJudge(direction),
    secretRisk: 'medium',
    keysAreValues: true,
    restore: restoreRules(direction),
  };
}

export const securityGroup: Kind = {
  name: 'security-group',
  label: 'security group',
  service: 'ec2',
  regional: true,
  entries: {
    ...Object.fromEntries(GROUP_TYPES.map((type) => [type, main('id')])),
    aws_security_group_rule: part('security_group_id'),
    aws_vpc_security_group_ingress_rule: part('security_group_id'),
    aws_vpc_security_group_egress_rule: part('security_group_id'),
    aws_ec2_tag: part('resource_id', /^sg-/),
  },
  targets: targetGroups,
  creates: ['CreateSecurityGroup'],
  deletes: ['DeleteSecurityGroup'],
  settings: {
    ingress: ruleSetting('ingress'),
    egress: ruleSetting('egress'),
    tags: tags(
      GROUP_TYPES,
      from(groups, (group) => tagItems(group.Tags)),
      { CreateTags: adds(namedTags), DeleteTags: removes(namedTags) },
      restoreEc2Tags(GROUP_ARN),
      { aws_ec2_tag: ec2Tag },
    ),
  },
  consolePath: (id, region) => `ec2/home?region=${region}#SecurityGroup:groupId=${encodeURIComponent(id)}`,
};
