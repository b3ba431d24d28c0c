import { isObject, type Json, type JsonObject, textsOf } from '../json.js';

/** A field in either of EC2's dialects, which differ in the case of the first letter. */
export function field(object: JsonObject, name: string): Json | undefined {
  return object[name] ?? object[name.charAt(0).toUpperCase() + name.slice(1)];
}

/** Every object within a value, itself included. The dialects wrap lists in different ways. */
export function objectsWithin(value: Json | undefined): JsonObject[] {
  if (Array.isArray(value)) return value.flatMap(objectsWithin);
  return isObject(value) ? [value, ...Object.values(value).flatMap(objectsWithin)] : [];
}

/** The text of every field of this name, at any depth. */
export function textsAt(value: Json | undefined, name: string): string[] {
  return objectsWithin(value).flatMap((object) => textsOf(field(object, name)));
}
