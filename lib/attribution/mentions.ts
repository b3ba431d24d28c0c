import { isObject, type Json } from '../json.js';
import { unique } from '../lists.js';
import type { TrailRecord } from '../trail/record.js';
import { wordsOf } from '../trail/words.js';
import { bareForm, switchValue } from './identifiers.js';

/** A value in a record that could identify something. */
export interface Mention {
  value: string;
  /** What its field says it is: `dBInstanceIdentifier` gives db, instance. Empty for a bare `name` or `resourceArn`. */
  field: string[];
  /** Whether the field is a name, id, ARN or URL. */
  identifying: boolean;
  from: 'request' | 'response' | 'resources';
  /** 1 for a parameter of the call itself. Wrappers round lists do not count. */
  depth: number;
}

const WRAPPER = /^(items?|member|value|content)$|(Set|Request|Response|Result)$/i;
const FREE_TEXT =
  /^(tags?|tag(Keys?|List|Set|Specification\w*)|description|comment|environment|encryptionContext\w*|userData|xmlns|host|\w*token|\w*password|secret(String|Binary))$/i;
const IDENTIFYING = new Set(['name', 'id', 'arn', 'identifier', 'url']);
const FILLER = new Set([
  'list',
  'set',
  'resource',
  'parent',
  'input',
  'description',
  'metadata',
  'summary',
  'detail',
  'info',
]);

type Context = Omit<Mention, 'value'>;

function enter(context: Context, key: string, holdsObjects: boolean): Context {
  if (WRAPPER.test(key) && (holdsObjects || /^(items?|member|value|content)$/i.test(key))) return context;
  const words = wordsOf(key);
  const field = words.filter((word) => !IDENTIFYING.has(word) && !FILLER.has(word));
  const identifying = words.some((word) => IDENTIFYING.has(word));
  // A bare `name` inside `cluster` is the cluster's name, at the cluster's depth.
  if (field.length === 0 && context.depth > 0 && identifying) return { ...context, identifying };
  return { ...context, field, identifying, depth: context.depth + 1 };
}

function collect(value: Json, context: Context, into: Mention[]): void {
  if (Array.isArray(value)) {
    for (const element of value) collect(element, context, into);
  } else if (isObject(value)) {
    for (const [key, child] of Object.entries(value)) {
      if (!FREE_TEXT.test(key)) collect(child, enter(context, key, typeof child === 'object'), into);
    }
  } else if (typeof value === 'boolean') {
    if (context.from === 'request' && context.depth === 1)
      into.push({ ...context, value: switchValue(context.field.join('_'), value), field: [] });
  } else if (typeof value === 'number' || (typeof value === 'string' && /^[^{\n]{1,2048}$/.test(value))) {
    into.push({ ...context, value: bareForm(String(value)) });
  }
}

export function mentionsOf({ write, request, response, additional, resources }: TrailRecord): Mention[] {
  const mentions: Mention[] = [];
  const top = { field: [], identifying: false, depth: 0 };
  collect(request, { ...top, from: 'request' }, mentions);
  collect([response, additional], { ...top, from: 'response' }, mentions);
  collect(unique(resources), { ...top, from: 'resources', identifying: true, depth: 1 }, mentions);
  if (write.service !== 'lambda') return mentions;
  // Lambda also takes `name:alias` and `123456789012:function:name`.
  const shortName = (value: string): string => value.replace(/^(?:\d{12}:function:)?([\w-]+)(?::[\w$-]+)?$/, '$1');
  return mentions.map((mention) =>
    mention.field.at(-1) === 'function' ? { ...mention, value: shortName(mention.value) } : mention,
  );
}
