import { type JsonObject, objectOf, textsOf } from '../json.js';
import { judged } from '../risk.js';
import { SECRET_NAME } from '../state/secrets.js';
import { textsAt } from '../trail/fields.js';
import type { TrailRecord } from '../trail/record.js';
import { keyed } from './declare.js';
import type { Declaration, Item, Setting } from './kind.js';
import { eachItem, type Restore } from './restore.js';
import type { Live } from './source.js';

/** Tags under `aws:` are AWS's own, and the provider leaves them out. */
export function tagItems(tags: readonly { Key?: string; Value?: string }[] = []): Item[] {
  return tags
    .filter(({ Key = '' }) => !Key.startsWith('aws:'))
    .map(({ Key = '', Value = '' }) => ({ key: Key, value: Value, text: [`${Key} = ${Value}`] }));
}

export function tagOf({ key, value }: Item): { Key: string; Value: string } {
  return { Key: key, Value: String(value) };
}

function fromMap(tags: JsonObject): Item[] {
  return tagItems(Object.entries(tags).map(([Key, value]) => ({ Key, Value: String(value ?? '') })));
}

/** `tags_all` adds the provider's default tags, and older providers lack it. */
const ownTags: Declaration = {
  attributes: ['tags', 'tags_all'],
  items: ({ tags, tags_all: all }) => fromMap({ ...objectOf(tags), ...objectOf(all) }),
};

export const ec2Tag: Declaration = {
  attributes: ['key', 'value'],
  items: ({ key, value }) => fromMap({ [String(key)]: value ?? '' }),
};

export function namedTags({ request }: TrailRecord): Item[] {
  return [...textsAt(request, 'key'), ...textsOf(request.tagKeys)].map(keyed);
}

export function restoreEc2Tags(resource: string): Restore {
  return eachItem(
    [{ actions: ['ec2:CreateTags', 'ec2:DeleteTags'], resource }],
    async (target, { expected, actual }) => {
      const { EC2Client, CreateTagsCommand, DeleteTagsCommand } = await import('@aws-sdk/client-ec2');
      const client = target.aws.client(EC2Client, target.region);
      const Resources = [target.id];
      return expected
        ? client.send(new CreateTagsCommand({ Resources, Tags: [tagOf(expected)] }))
        : client.send(new DeleteTagsCommand({ Resources, Tags: [{ Key: actual?.key }] }));
    },
  );
}

export function tags(
  types: string[],
  live: Live,
  writes: Setting['writes'],
  restore: Restore,
  parts: Setting['declared'] = {},
): Setting {
  return {
    label: 'tag',
    parts: 'extra',
    declared: { ...Object.fromEntries(types.map((type) => [type, ownTags])), ...parts },
    live,
    writes,
    judge: ({ expected, actual }) =>
      judged(
        'low',
        `Tag ${expected ? (actual ? 'changed' : 'removed') : 'added'}`,
        'Tags seldom affect what a resource does, though billing and some policies read them.',
      ),
    secretRisk: 'low',
    isSecret: (key) => SECRET_NAME.test(key),
    restore,
  };
}
