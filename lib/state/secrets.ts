import { textOf } from '../json.js';
import { unique } from '../lists.js';
import { matchesWildcard } from '../wildcard.js';
import type { Instance } from './entry.js';

export const HIDDEN = '(hidden)';

/** Names of tags, attributes and parameters that hold a secret whether or not anyone marked them. */
export const SECRET_NAME =
  /secret|passw|passphrase|pwd|token|credential|private.?key|api.?key|auth.?key|(^|[^a-z])pin$/i;

const IDENTIFYING = /^(bucket|role|user|group|domain|cluster|rule|repository)$|(^|_)(id|arn|name|identifier|url)$/;

export function secretAttributesOf({ type, attributes, secret }: Instance, marked: readonly string[]): string[] {
  if (marked.length === 0) return secret;
  const isMarked = (name: string): boolean => marked.some((pattern) => matchesWildcard(pattern, `${type}.${name}`));
  return unique([...secret, ...Object.keys(attributes).filter(isMarked)]);
}

/**
 * Some ids embed a credential, as an AppSync key's does. A name that came from a sensitive variable is different:
 * without it no write could be matched, and CloudTrail shows it anyway.
 */
export function holdsSecret(
  text: string,
  { type, attributes, secret }: Pick<Instance, 'type' | 'attributes' | 'secret'>,
): boolean {
  // Terraform before 1.8 does not record that the key is sensitive.
  if (type === 'aws_appsync_api_key' && text.includes('da2-')) return true;
  return secret.some((name) => {
    const value = textOf(attributes[name]);
    return value !== undefined && value.length >= 8 && !IDENTIFYING.test(name) && text.includes(value);
  });
}
