import { type JsonObject, objectOf, textsOf } from '../lib/json.js';
import { matchesWildcard } from '../lib/wildcard.js';
import type { Call } from './calls.js';

function holds(operator: string, allowed: string[], given: string[]): boolean {
  const [, set, test] = /^(ForAllValues:|ForAnyValue:)?(StringEquals|StringLike)$/.exec(operator) ?? [];
  if (!test) throw new Error(`The lab cannot evaluate ${operator}.`);
  const passes = (value: string): boolean =>
    allowed.some((pattern) => (test === 'StringLike' ? matchesWildcard(pattern, value) : pattern === value));
  return set === 'ForAllValues:' ? given.every(passes) : given.some(passes);
}

/** The emulator does not enforce IAM, so this does, for the statements that the stack writes. */
export function allows(
  statements: readonly JsonObject[],
  { action, resources, context }: Omit<Call, 'caller' | 'body'>,
): boolean {
  const applies = (statement: JsonObject, resource: string): boolean =>
    textsOf(statement.Action).some((pattern) => matchesWildcard(pattern, action)) &&
    (resource === '?'
      ? statement.Effect === 'Allow'
      : textsOf(statement.Resource).some((pattern) => matchesWildcard(pattern, resource))) &&
    Object.entries(objectOf(statement.Condition)).every(([operator, tests]) =>
      Object.entries(objectOf(tests)).every(([key, allowed]) =>
        holds(operator, textsOf(allowed), context[key.toLowerCase()] ?? []),
      ),
    );
  const isAllowed = (resource: string): boolean => {
    const effects = statements.filter((statement) => applies(statement, resource)).map(({ Effect }) => Effect);
    return effects.includes('Allow') && !effects.includes('Deny');
  };
  return resources.length > 0 && resources.every(isAllowed);
}

/** Encrypted services use the key with their caller's rights, in calls that no proxy sees. */
export function keyActionsOf({ action, resources }: Call): string[] {
  if (!resources.join().includes('Responder')) return [];
  if (action.startsWith('dynamodb:')) return ['kms:Decrypt'];
  return /^(sqs|sns):/.test(action) ? ['kms:Decrypt', 'kms:GenerateDataKey'] : [];
}
