import { AwsError } from '../../aws/failure.js';
import { type Json, type JsonObject, objectOf } from '../../json.js';
import { refusal } from '../../revert/refusal.js';
import { field } from '../../trail/fields.js';
import type { Change, Item, Setting } from '../kind.js';

/** A call's parameters, with those inside the named ones in their place. */
export function lifted(request: JsonObject, ...names: string[]): JsonObject {
  const isLifted = (name: string): boolean => names.some((other) => other.toLowerCase() === name.toLowerCase());
  return Object.assign(
    Object.fromEntries(Object.entries(request).filter(([name]) => !isLifted(name))),
    ...names.map((name) => objectOf(field(request, name))),
  );
}

/** For a read that cannot tell yet what a change will come to. It is tried again, and is neither clean nor drift. */
export function stillChanging(what: string): AwsError {
  return new AwsError({ reason: `${what} is still being changed`, transient: true }, undefined);
}

/** The setting, with no revert for the changes that `isUnsafe` picks out. */
export function refusing(setting: Setting, isUnsafe: (change: Change) => boolean, reason: string): Setting {
  const refuse = (change: Change): ReturnType<typeof refusal> | undefined =>
    isUnsafe(change) ? refusal('not-revertible', reason) : undefined;
  return { ...setting, restore: setting.restore && { ...setting.restore, refuse } };
}

/** One item for each member of a set of names. */
export function members(names: readonly (string | undefined)[] = []): Item[] {
  return names.flatMap((name) => (name ? { key: name, value: name, text: [name] } : []));
}

/** The provider writes 0 for a number that was left out. */
export function zeroIsUnset(value: Json): Json {
  return Number(value) || null;
}

export function lastSegment(arn: string): string {
  return arn.slice(arn.lastIndexOf('/') + 1);
}
