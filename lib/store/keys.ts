import { hash } from '../digest.js';

/** Rows that only the index function writes. */
export const STATUS_KEY = 'status';
export const CATALOG_KEY = 'catalog';
export const DIGEST_KEY = 'digest-key';

/** Rows that the respond function writes. Its role is limited to these prefixes. */
export const RESPOND_PREFIXES = [
  'watch',
  'notice',
  'unmanaged',
  'stray',
  'census',
  'survey',
  'burst',
  'review',
  'apply',
  'consent',
  'window',
  'condition',
  'request',
  'health',
  'sweep',
  'early',
  'advised',
] as const;

/** Rows that the revert function writes, and no other function can. */
export const REVERT_PREFIXES = ['revert', 'breaker'] as const;

/** The kill switch, which only people write. */
export const PAUSE_KEY = 'paused';

type Prefix =
  | (typeof RESPOND_PREFIXES | typeof REVERT_PREFIXES)[number]
  | 'intent'
  | 'name'
  | 'state'
  | 'manifest'
  | 'page'
  | 'holdings'
  | 'lost';

export function rowKey(prefix: Prefix, ...parts: (string | number | undefined)[]): string {
  return `${prefix}#${parts.map((part) => part ?? '').join('#')}`;
}

export function splitKey(key: string): [prefix: string, rest: string] {
  const end = key.indexOf('#');
  return end < 0 ? [key, ''] : [key.slice(0, end), key.slice(end + 1)];
}

/** Hashed, because terms are looked up straight from request parameters, which may be secret. */
export function nameKey(term: string): string {
  return rowKey('name', hash(term));
}

/** The row of unmanaged things that go by the same term as a name row. */
export function strayKey(name: string): string {
  return rowKey('stray', splitKey(name)[1]);
}

/** How far the rules in force have been applied to what was found before them. */
export const REVIEW_KEY = rowKey('review', 'rules');

/** Every break-glass window of the last days. People write it too. */
export const WINDOWS_KEY = rowKey('window', 'all');

/** When the stack last made a write of its own, and which it has heard. */
export const PROBE_KEY = rowKey('health', 'probe');

/** What people have said of the finding in a row, until the respond function takes it in. */
export function consentKey(row: string): string {
  return rowKey('consent', hash(row));
}

export const DUE_INDEX = { name: 'due', partition: 'due', sort: 'dueAt' } as const;

/** Leads from a finding's id to its row. */
export const FINDING_INDEX = { name: 'findings', partition: 'listed', sort: 'findingId' } as const;
