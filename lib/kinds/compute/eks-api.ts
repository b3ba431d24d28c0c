import { objectOf, textsOf } from '../../json.js';
import { api } from '../api.js';
import { adds, keyed, removes } from '../declare.js';
import type { Setting } from '../kind.js';
import { eachItem, readNow } from '../restore.js';
import { from, type Source } from '../source.js';
import { tagItems, tags } from '../tags.js';

export const eks = api(async () => (await import('@aws-sdk/client-eks')).EKS);

/** What follows the type in the ARN that a tag call names. CloudTrail logs it as it was in the URL. */
export function taggedPath(arn: string, type: string): string[] {
  const plain = arn.replace(/%3A/gi, ':').replace(/%2F/gi, '/');
  return plain.split(`:${type}/`).slice(1);
}

export function eksTags<T extends { tags?: Record<string, string> }>(
  type: string,
  source: Source<T>,
  arnOf: (resource: T) => string | undefined,
): Setting {
  return tags(
    [type],
    from(source, (live) => tagItems(Object.entries(live.tags ?? {}).map(([Key, Value]) => ({ Key, Value })))),
    {
      TagResource: adds(({ request }) => Object.keys(objectOf(request.tags)).map(keyed)),
      UntagResource: removes(({ request }) => textsOf(request.tagKeys).map(keyed)),
    },
    eachItem(
      [{ actions: ['eks:TagResource', 'eks:UntagResource'], resource: source.resource }],
      async (target, { expected, actual }) => {
        const resourceArn = arnOf(await readNow(source, target));
        const client = await eks(target);
        return expected
          ? client.tagResource({ resourceArn, tags: { [expected.key]: String(expected.value) } })
          : client.untagResource({ resourceArn, tagKeys: [actual?.key ?? ''] });
      },
    ),
  );
}
