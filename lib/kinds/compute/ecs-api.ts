import type { Failure, Tag } from '@aws-sdk/client-ecs';
import { api } from '../api.js';
import { adds, removes } from '../declare.js';
import type { Setting } from '../kind.js';
import { eachItem, readNow } from '../restore.js';
import { from, type Source } from '../source.js';
import { namedTags, tagItems, tags } from '../tags.js';

export const ecs = api(async () => (await import('@aws-sdk/client-ecs')).ECS);

/** ECS reports what it could not describe beside its answer, and only one reason means that it is gone. */
export function expectOnlyMissing(failures: Failure[] = []): void {
  const other = failures.find(({ reason }) => reason !== 'MISSING');
  if (other) throw new Error(other.reason);
}

export function ecsTags<T extends { tags?: Tag[] }>(
  type: string,
  source: Source<T>,
  arnOf: (resource: T) => string | undefined,
): Setting {
  return tags(
    [type],
    from(source, (live) => tagItems(live.tags?.map(({ key, value }) => ({ Key: key, Value: value })))),
    { TagResource: adds(namedTags), UntagResource: removes(namedTags) },
    eachItem(
      [{ actions: ['ecs:TagResource', 'ecs:UntagResource'], resource: source.resource }],
      async (target, { expected, actual }) => {
        const resourceArn = arnOf(await readNow(source, target));
        const client = await ecs(target);
        return expected
          ? client.tagResource({ resourceArn, tags: [{ key: expected.key, value: String(expected.value) }] })
          : client.untagResource({ resourceArn, tagKeys: [actual?.key ?? ''] });
      },
    ),
  );
}
