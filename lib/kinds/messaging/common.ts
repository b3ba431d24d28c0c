import { canonical, isObject, type Json, objectOf, parseJson, textOf } from '../../json.js';
import { refusal } from '../../revert/refusal.js';
import type { Risk } from '../../risk.js';
import { access, type Concern, protection } from '../concerns.js';
import type { Item, Setting } from '../kind.js';
import { inWords, normalForm } from '../normal-form.js';
import { onePolicy } from '../policies.js';

/** A JSON document in one spelling. It stays text, because a pattern gives meaning to order, to "" and to null. */
export function jsonText(value: Json | undefined): string | undefined {
  const text = textOf(value);
  if (text === undefined) return undefined;
  const parsed = parseJson(text);
  return parsed.ok ? canonical(parsed.value) : text;
}

/** The fields of a JSON document that is only a record, as a redrive policy is. */
export function jsonFields(value: Json | undefined): Json {
  const parsed = parseJson(textOf(value) ?? '{}');
  return parsed.ok && isObject(parsed.value) ? parsed.value : (value ?? null);
}

/** Removing a policy's last statement can leave an empty document, which is the same as none. */
export function resourcePolicy(document: Json | undefined): Item[] | 'unreadable' {
  const items = onePolicy(document);
  return items === 'unreadable' ? items : items.filter(({ value }) => canonical(value) !== '[]');
}

/** One of a resource's named children. */
export function namedItem(key: string, fields: object, written?: object): Item {
  const value = normalForm(fields) ?? {};
  return { key, value, text: [`${key}: ${inWords(value)}`], written: written as Json | undefined };
}

export function fieldOf(item: Item | undefined, name: string): Json | undefined {
  return objectOf(item?.value)[name];
}

export const NEEDS_PASS_ROLE = 'Putting it back would take iam:PassRole, which a revert never has.';

/** Unset means for ever. Going back to a shorter time deletes data, so it counts as widening. */
export function retention(risk: Risk, what: string): Concern {
  return protection(risk, `Older ${what} are deleted sooner than its code says, and cannot be recovered.`, (time) =>
    typeof time === 'number' ? time : Number.POSITIVE_INFINITY,
  );
}

/** Another key is as bad as none, since it has other readers. Any key ranks above the service's own, if it names that. */
export function encryption(what: string, servicesOwn?: string): Concern {
  return protection('high', `Its ${what} are no longer encrypted with the key that its code names.`, (key) =>
    key === undefined ? 0 : key === servicesOwn ? 1 : 2,
  );
}

export const deadLetters: Concern = access('medium', 'What cannot be delivered may be lost, or go somewhere else.');

/** For a switch on the account's own watchmen, which a revert may turn on and never off. */
export function neverOff(setting: Setting): Setting {
  const { restore } = setting;
  const refused = refusal('not-revertible', 'A revert never turns off auditing or threat detection.');
  return {
    ...setting,
    restore: restore && { ...restore, refuse: ({ expected }) => (expected?.value === true ? undefined : refused) },
  };
}
