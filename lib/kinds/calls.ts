import { own } from '../json.js';
import { parseCall } from '../trail/call.js';
import { field } from '../trail/fields.js';
import type { TrailRecord } from '../trail/record.js';
import type { Effect, Kind, Setting } from './kind.js';

function nameOf({ write }: TrailRecord): string {
  return parseCall(write.eventName).name;
}

export function isDeletion(kind: Kind, record: TrailRecord): boolean {
  return kind.deletes.includes(nameOf(record));
}

/** What a call does to a setting. With no parameters to go by, it may do whatever it can. */
export function effectOf({ writes }: Setting, record: TrailRecord): Effect | undefined {
  const effect = own(writes, nameOf(record));
  if (effect?.does !== 'replace' || effect.parameter === undefined) return effect;
  const isBlank = Object.keys(record.request).length === 0;
  return isBlank || field(record.request, effect.parameter) !== undefined ? effect : undefined;
}

/** The settings of a kind that a call can touch. Creating or deleting touches them all. */
export function settingsTouched(kind: Kind, record: TrailRecord): string[] {
  const whole = kind.creates.includes(nameOf(record)) || isDeletion(kind, record);
  return Object.entries(kind.settings).flatMap(([name, setting]) => (whole || effectOf(setting, record) ? name : []));
}

/** Whether a call that can set many things has a parameter that none of the `compared` settings accounts for. */
export function setsMore(kind: Kind, record: TrailRecord, compared: readonly string[]): boolean {
  const effects = Object.entries(kind.settings).flatMap(([name, setting]) =>
    compared.includes(name) ? (effectOf(setting, record) ?? []) : [],
  );
  const parameters = effects.flatMap((effect) => (effect.does === 'replace' ? (effect.parameter ?? []) : []));
  if (parameters.length === 0) return false;
  const known = [...parameters, ...(kind.incidental ?? [])].map((name) => name.toLowerCase());
  return Object.keys(record.request).some((name) => !known.includes(name.toLowerCase()));
}
