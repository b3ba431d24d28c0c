import { DriftError } from '../errors.js';
import { own } from '../json.js';
import { groupBy, unique } from '../lists.js';
import type { Entry } from '../state/entry.js';
import { iamRole } from './iam-role.js';
import type { Kind } from './kind.js';
import { s3Bucket } from './s3-bucket/index.js';
import { securityGroup } from './security-group/index.js';

export const KINDS: readonly Kind[] = [securityGroup, iamRole, s3Bucket];

export function kindNamed(name: string): Kind {
  const kind = KINDS.find((candidate) => candidate.name === name);
  if (!kind) throw new DriftError('bad-row', `the table names the kind ${name}, which this release lacks`);
  return kind;
}

export function coverageOf({ type, attributes }: Entry): 'attributed' | 'compared' {
  return KINDS.some(({ entries }) => own(entries, type)?.ids(attributes).length) ? 'compared' : 'attributed';
}

/** The settings of a kind that a call can touch. Creating or deleting touches them all. */
export function settingsTouched(kind: Kind, eventName: string): string[] {
  const whole = kind.creates.includes(eventName) || kind.deletes.includes(eventName);
  return Object.entries(kind.settings).flatMap(([name, { writes }]) => (whole || own(writes, eventName) ? name : []));
}

/** What the kinds need in order to read live, by resource pattern. */
export function readGrants(): { resource: string; actions: string[] }[] {
  const sources = KINDS.flatMap(({ settings }) => Object.values(settings).map(({ live }) => live.source));
  return [...groupBy(sources, ({ resource }) => resource)].map(([resource, group]) => ({
    resource,
    actions: unique(group.flatMap(({ actions }) => actions)).sort(),
  }));
}
