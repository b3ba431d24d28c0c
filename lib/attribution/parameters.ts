import { parseArn } from '../aws/arn.js';
import { isObject, type Json } from '../json.js';
import { uniqueBy } from '../lists.js';
import { SECRET_NAME } from '../state/secrets.js';
import type { TrailRecord } from '../trail/record.js';
import { identifiersOf, type Listing } from './listing.js';

export interface Parameter {
  name: string;
  /** Left out unless it is a number, a boolean or an identifier. */
  value?: string | number | boolean;
}

const MAX_PARAMETERS = 40;
const PLUMBING = /^(xmlns|Host|tag)$/;
/** Under these, callers store what they like, in any shape. */
const CALLERS_OWN = /^(environment|variables|userData|tags?|tagSet|\w*parameters|value|input|payload)$/i;
/** Stricter than what is matched: an API key can be a UUID, or a word and a run of hex. */
const EC2_STYLE_ID = /^[a-z]{1,16}-([0-9a-f]{8}|[0-9a-f]{17})$/;

function leaves(value: Json, path: string[]): [string[], Json][] {
  if (Array.isArray(value)) return value.flatMap((element) => leaves(element, path));
  if (!isObject(value)) return [[path, value]];
  return Object.entries(value).flatMap(([key, child]) =>
    PLUMBING.test(key) ? [] : leaves(child, key === 'items' ? path : [...path, key]),
  );
}

/** A call's parameters as they may be shown and stored. */
export function safeParameters({ request }: TrailRecord, changed: readonly Listing[]): Parameter[] {
  const known = new Set(changed.flatMap(identifiersOf));
  const marked = new Set(changed.flatMap(({ secret }) => secret.map((name) => name.replaceAll('_', ''))));
  const isSecret = (key: string): boolean => SECRET_NAME.test(key) || marked.has(key.toLowerCase());
  const parameters = leaves(request, []).map(([path, value]): Parameter => {
    const name = path.join('.');
    if (typeof value === 'boolean' || (typeof value === 'string' && known.has(value))) return { name, value };
    if (path.some(isSecret) || path.some((key) => CALLERS_OWN.test(key))) return { name };
    if (typeof value === 'number') return { name, value };
    return typeof value === 'string' && (parseArn(value) || EC2_STYLE_ID.test(value)) ? { name, value } : { name };
  });
  return uniqueBy(parameters, ({ name, value }) => `${name}=${value}`).slice(0, MAX_PARAMETERS);
}
