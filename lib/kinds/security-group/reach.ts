import ipaddr from 'ipaddr.js';
import type { Rule } from './rule.js';

export function isWithin(inner: string, outer: string): boolean {
  if (!ipaddr.isValidCIDR(inner) || !ipaddr.isValidCIDR(outer)) return inner === outer;
  const [address, bits] = ipaddr.parseCIDR(inner);
  const range = ipaddr.parseCIDR(outer);
  return address.kind() === range[0].kind() && bits >= range[1] && address.match(range);
}

/** A group's members have private IPv4 addresses, so the whole internet takes them in. */
function peerCovers(outer: string, inner: string): boolean {
  return isWithin(inner, outer) || (outer === '0.0.0.0/0' && inner.startsWith('sg-'));
}

/** ICMP's two numbers are a type and a code, not a range, and -1 is any. */
function trafficCovers(outer: Rule, inner: Rule): boolean {
  if (outer.protocol !== inner.protocol) return outer.protocol === 'all';
  if (!outer.protocol.startsWith('icmp')) return outer.from <= inner.from && inner.to <= outer.to;
  return [-1, inner.from].includes(outer.from) && [-1, inner.to].includes(outer.to);
}

/** Whether `outer` allows all that `inner` does. It says no when in doubt. */
export function covers(outer: Rule, inner: Rule): boolean {
  return trafficCovers(outer, inner) && peerCovers(outer.peer, inner.peer);
}
