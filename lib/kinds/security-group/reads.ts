import type { SecurityGroup, SecurityGroupRule } from '@aws-sdk/client-ec2';
import type { Aws } from '../../aws/clients.js';
import { calling } from '../../aws/failure.js';
import { groupBy } from '../../lists.js';
import type { Item } from '../kind.js';
import { batched } from '../source.js';
import { type Direction, ruleItem } from './rule.js';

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
export const groups = batched({ actions: ['ec2:DescribeSecurityGroups'], resource: '*' }, FILTER_LIMIT, describeGroups);
export const rules = batched(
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

export function liveRules(direction: Direction, all: SecurityGroupRule[] = []): Item[] {
  return all
    .filter((rule) => Boolean(rule.IsEgress) === (direction === 'egress'))
    .map((rule) => liveRule(direction, rule));
}
