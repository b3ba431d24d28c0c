import { canonical, type Json, listOf } from '../../json.js';
import type { Item } from '../kind.js';
import { inWords, normalForm } from '../normal-form.js';

/**
 * A list that one call replaces, as a single value with a line of text for each member. Were the members items, a revert
 * could take an edited one away and then be held back from restoring the original.
 */
export function listed(members: unknown[], written?: unknown): Item[] {
  const value = normalForm(members);
  return value === undefined ? [] : [{ key: '', value, text: listOf(value).map(inWords), written: written as Json }];
}

/** The members of one listed value that another lacks. */
export function beyond(value: Json | undefined, other: Json | undefined): Json[] {
  const known = listOf(other).map(canonical);
  return listOf(value).filter((member) => !known.includes(canonical(member)));
}
