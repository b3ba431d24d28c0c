import ipaddr from 'ipaddr.js';

const PRIVATE_RANGES = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', '127.0.0.0/8', 'fc00::/7'];

export function isWithin(inner: string, outer: string): boolean {
  if (!ipaddr.isValidCIDR(inner) || !ipaddr.isValidCIDR(outer)) return inner === outer;
  const [address, bits] = ipaddr.parseCIDR(inner);
  const range = ipaddr.parseCIDR(outer);
  return address.kind() === range[0].kind() && bits >= range[1] && address.match(range);
}

/** AWS clears a range's host bits and shortens IPv6. Anything else, such as a prefix list's id, is left as it is. */
export function normalRange(range: string): string {
  if (!ipaddr.isValidCIDR(range)) return range;
  const family = range.includes(':') ? ipaddr.IPv6 : ipaddr.IPv4;
  return `${family.networkAddressFromCIDR(range).toString()}/${ipaddr.parseCIDR(range)[1]}`;
}

/** Any very wide public range counts as the internet, since two halves add up to the whole. */
export function reachOf(range: string): 'internet' | 'public' | 'private' {
  if (!ipaddr.isValidCIDR(range) || PRIVATE_RANGES.some((outer) => isWithin(range, outer))) return 'private';
  return ipaddr.parseCIDR(range)[1] <= (range.includes(':') ? 16 : 8) ? 'internet' : 'public';
}
