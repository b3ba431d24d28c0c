import type { CreateNetworkAclEntryRequest, NetworkAclEntry } from '@aws-sdk/client-ec2';
import { isTrue, type Json, type JsonObject, objectOf, textOf } from '../../json.js';
import { type Judgement, judged } from '../../risk.js';
import { field } from '../../trail/fields.js';
import type { TrailRecord } from '../../trail/record.js';
import { requestOf } from '../calls.js';
import { keyed } from '../declare.js';
import type { Change, Item } from '../kind.js';
import { normalRange, reachOf } from '../ranges.js';
import { covers } from '../security-group/reach.js';
import { type Direction, portsOf, type Rule } from '../security-group/rule.js';

/** For ICMP, `from` is the type and `to` the code. */
type AclRule = Rule & { allows: boolean };
type Loose = Json | undefined;

/** AWS ends every ACL with a deny at 32767, and one at 32768 for IPv6. */
const LAST_OWN_NUMBER = 32766;
const NUMBERS = new Map([
  ['all', '-1'],
  ['icmp', '1'],
  ['tcp', '6'],
  ['udp', '17'],
  ['icmpv6', '58'],
]);
const ADMIN_PORTS = [22, 3389];

interface Written {
  number: Loose;
  action: Loose;
  protocol: Loose;
  range: Loose;
  ports: [from: Loose, to: Loose];
  icmp: [type: Loose, code: Loose];
}

function ruleItem(direction: Direction, written: Written): Item {
  const spelt = String(written.protocol).toLowerCase().replace('ipv6-icmp', 'icmpv6');
  const protocol = [...NUMBERS].find(([, number]) => number === spelt)?.[0] ?? spelt;
  // State holds zeros for the numbers that a protocol has no use for.
  const numbers = protocol.startsWith('icmp') ? written.icmp : ['tcp', 'udp'].includes(protocol) ? written.ports : [];
  const [from = -1, to = -1] = numbers.map((value) => Number(value ?? 0));
  const allows = String(written.action).toLowerCase() === 'allow';
  const rule: AclRule = { allows, protocol, from, to, peer: normalRange(String(written.range)), description: '' };
  const key = String(written.number);
  const way = direction === 'ingress' ? 'from' : 'to';
  return { key, value: rule, text: [`${key}: ${allows ? 'allow' : 'deny'} ${portsOf(rule)} ${way} ${rule.peer}`] };
}

function ruleOf(item: Item): AclRule {
  return objectOf(item.value) as AclRule;
}

export function statedRules(direction: Direction, blocks: JsonObject[]): Item[] | 'unreadable' {
  const items = blocks.map((block) =>
    ruleItem(direction, {
      number: block.rule_no ?? block.rule_number,
      action: block.action ?? block.rule_action,
      protocol: block.protocol,
      range: textOf(block.cidr_block) ?? block.ipv6_cidr_block,
      ports: [block.from_port, block.to_port],
      icmp: [block.icmp_type, block.icmp_code],
    }),
  );
  // A rarer protocol given by name cannot be matched with the number that AWS reports.
  const isKnown = ({ protocol }: AclRule): boolean => NUMBERS.has(protocol) || /^\d+$/.test(protocol);
  return items.map(ruleOf).every(isKnown) ? items.filter(({ key }) => Number(key) <= LAST_OWN_NUMBER) : 'unreadable';
}

export function liveRules(direction: Direction, entries: NetworkAclEntry[] = []): Item[] {
  return entries
    .filter(
      ({ Egress = false, RuleNumber = 0 }) => Egress === (direction === 'egress') && RuleNumber <= LAST_OWN_NUMBER,
    )
    .map((entry) =>
      ruleItem(direction, {
        number: entry.RuleNumber,
        action: entry.RuleAction,
        protocol: entry.Protocol,
        range: entry.CidrBlock || entry.Ipv6CidrBlock,
        ports: [entry.PortRange?.From, entry.PortRange?.To],
        icmp: [entry.IcmpTypeCode?.Type, entry.IcmpTypeCode?.Code],
      }),
    );
}

export function namedRules(direction: Direction): (record: TrailRecord) => Item[] {
  return (record) => {
    const request = requestOf(record);
    const number = field(request, 'ruleNumber');
    if (number === undefined || isTrue(field(request, 'egress')) !== (direction === 'egress')) return [];
    const protocol = field(request, 'aclProtocol') ?? field(request, 'protocol');
    if (protocol === undefined) return [keyed(String(number))];
    const ports = objectOf(field(request, 'portRange'));
    const icmp = objectOf(field(request, 'icmpTypeCode'));
    return [
      ruleItem(direction, {
        number,
        action: field(request, 'ruleAction'),
        protocol,
        range: field(request, 'cidrBlock') ?? field(request, 'ipv6CidrBlock'),
        ports: [field(ports, 'from'), field(ports, 'to')],
        icmp: [field(icmp, 'type'), field(icmp, 'code')],
      }),
    ];
  };
}

export function entryOf(item: Item): Omit<CreateNetworkAclEntryRequest, 'NetworkAclId' | 'Egress' | 'RuleNumber'> {
  const { allows, protocol, from, to, peer } = ruleOf(item);
  return {
    RuleAction: allows ? 'allow' : 'deny',
    Protocol: NUMBERS.get(protocol) ?? protocol,
    ...(peer.includes(':') ? { Ipv6CidrBlock: peer } : { CidrBlock: peer }),
    ...(protocol.startsWith('icmp') && { IcmpTypeCode: { Type: from, Code: to } }),
    ...(['tcp', 'udp'].includes(protocol) && { PortRange: { From: from, To: to } }),
  };
}

/** Whether `rule` has this action, and `other` does not do the same for all of its traffic. */
function goesBeyond(allows: boolean, rule: Item | undefined, other: Item | undefined): boolean {
  if (!rule || ruleOf(rule).allows !== allows) return false;
  return !(other && ruleOf(other).allows === allows && covers(ruleOf(other), ruleOf(rule)));
}

export function ruleWidens({ expected, actual }: Change): boolean {
  return goesBeyond(true, expected, actual) || goesBeyond(false, actual, expected);
}

function judgeAllow(direction: Direction, rule: AclRule): Judgement {
  if (reachOf(rule.peer) !== 'internet' || rule.protocol.startsWith('icmp'))
    return judged('medium', 'Network ACL widened', 'Its subnets exchange traffic that the code does not allow.');
  if (direction === 'egress')
    return judged('high', 'Outbound traffic opened to the internet', 'The ACL lets its subnets send data anywhere.');
  const hasAdminPort = rule.protocol === 'tcp' && ADMIN_PORTS.some((port) => rule.from <= port && port <= rule.to);
  return judged(
    rule.protocol === 'all' || hasAdminPort ? 'critical' : 'high',
    `Network ACL opened to the internet for ${portsOf(rule)}`,
    'Only security groups now stand between this traffic and what is in its subnets.',
  );
}

export function judgeRule(direction: Direction, { expected, actual }: Change, declared: Item[]): Judgement {
  // The lowest number that matches decides.
  const decidesFirst = (earlier: Item): boolean =>
    actual !== undefined && Number(earlier.key) < Number(actual.key) && covers(ruleOf(earlier), ruleOf(actual));
  if (!expected && declared.some(decidesFirst))
    return judged('low', 'Network ACL rule added', 'An earlier rule in the code already decides all of this traffic.');
  const opened = actual && goesBeyond(true, actual, expected) ? judgeAllow(direction, ruleOf(actual)) : undefined;
  if (goesBeyond(false, expected, actual) && opened?.risk !== 'critical')
    return judged('high', 'Deny rule removed or weakened', 'Traffic that the code blocks may now get through.');
  return (
    opened ?? judged('medium', 'Network ACL narrowed', 'Nothing is more exposed, but allowed traffic may be blocked.')
  );
}
