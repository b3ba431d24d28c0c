import { isIPv6 } from 'node:net';
import { type Json, type JsonObject, objectsOf } from '../../json.js';
import { judged } from '../../risk.js';
import { type Concern, headline } from '../concerns.js';
import type { Item, Setting } from '../kind.js';
import { inWords, normalForm } from '../normal-form.js';
import type { Restore } from '../restore.js';

/** A block that state holds as a list of at most one. */
export function blockOf(value: Json | undefined): JsonObject | undefined {
  return objectsOf(value)[0];
}

/** An item in normal form. `written` is what a revert sends. */
export function itemOf(key: string, content: unknown, written?: unknown): Item {
  const value = normalForm(content) ?? null;
  const words = [key, value === null ? '' : inWords(value)].filter(Boolean).join(': ');
  return { key, value, text: [words], ...(written !== undefined && { written: written as Json }) };
}

export function withCautions(setting: Setting, cautions: Pick<Restore, 'refuse' | 'widens'>): Setting {
  return { ...setting, restore: setting.restore && { ...setting.restore, ...cautions } };
}

/** One spelling for an IPv6 address or range. Anything else is left as it is. */
export function canonicalAddress(text: string): string {
  const [address = '', ...length] = text.split('/');
  if (!isIPv6(address) || address.includes('%')) return text;
  return [new URL(`http://[${address}]`).hostname.slice(1, -1), ...length].join('/');
}

/** For a TLS policy, given how to tell from its name the oldest version that it accepts. */
export function tlsPolicy(oldestIn: (name: string) => number): Concern {
  const oldest = (name: Json | undefined): number => (name === undefined ? -1 : oldestIn(String(name)));
  return {
    judge(label, declared, live) {
      const what = headline(label, declared, live);
      if (oldest(live) < oldest(declared)) return judged('high', what, 'Clients can connect with weaker encryption.');
      return oldest(live) > oldest(declared)
        ? judged('low', what, 'It asks for a newer version of TLS, which old clients may lack.')
        : judged('medium', what, 'It accepts the same oldest version of TLS, with other ciphers.');
    },
    widens: (declared, live) => oldest(declared) <= oldest(live),
    worst: 'high',
  };
}
