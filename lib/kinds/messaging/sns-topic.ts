import type { Statement } from '../../iam/policy.js';
import { type JsonObject, textOf, textsOf } from '../../json.js';
import { atLeast, judged } from '../../risk.js';
import type { TrailRecord } from '../../trail/record.js';
import { api, arnOf } from '../api.js';
import { cosmetic } from '../concerns.js';
import { attribute, main, part, replaces, sets } from '../declare.js';
import type { Item, Kind, Setting } from '../kind.js';
import { plainSettings, type Update } from '../plain.js';
import { onePolicy, policySetting } from '../policies.js';
import { from, oneByOne } from '../source.js';
import { encryption } from './common.js';

export type Attributes = Partial<Record<string, string>>;

export const sns = api(async () => (await import('@aws-sdk/client-sns')).SNS);
export const TOPIC_ARN = arnOf('sns', '*');

/** SNS sets one attribute a call, and gives its name as a value. */
export function namedAttribute({ request }: TrailRecord): JsonObject {
  return Object.fromEntries(textsOf(request.attributeName).map((name) => [name, true]));
}

const topic = oneByOne<Attributes>(
  { actions: ['sns:GetTopicAttributes'], resource: TOPIC_ARN },
  'NotFoundException',
  async (aws, TopicArn, region) =>
    (await (await sns({ aws, region })).getTopicAttributes({ TopicArn })).Attributes ?? {},
);

const update: Update<[name: string, value: string]> = {
  event: 'SetTopicAttributes',
  grants: [{ actions: ['sns:SetTopicAttributes'], resource: TOPIC_ARN }],
  send: async (target, [AttributeName, AttributeValue]) =>
    (await sns(target)).setTopicAttributes({ TopicArn: target.id, AttributeName, AttributeValue }),
};

const setting = plainSettings('aws_sns_topic', topic, update);

function isForOwner({ effect, conditions }: Statement, owner: string | undefined): boolean {
  return (
    effect === 'Allow' &&
    conditions.some(
      ({ operator, key, values }) =>
        operator === 'StringEquals' && /^aws:source(owner|account)$/.test(key) && values.join() === owner,
    )
  );
}

/** A topic always has a policy. It starts with one for its own account, and destroying a policy entry puts that back. */
function livePolicy({ Policy, Owner }: Attributes): Item[] | 'unreadable' {
  const items = onePolicy(Policy);
  if (items === 'unreadable') return items;
  return items.map((item) => {
    const [first, ...others] = item.value as Statement[];
    return first && others.length === 0 && isForOwner(first, Owner) ? { ...item, loose: true } : item;
  });
}

const policy = attribute('policy', (document) => (textOf(document) ? onePolicy(document) : undefined));

const policyRules = policySetting('resource', update.grants, (target, document = '') =>
  update.send(target, ['Policy', document]),
);

/** The default policy's `*` is only the topic's own account, so what counts is what was lost. */
const judgePolicy: Setting['judge'] = ({ expected, actual }, context) => {
  if (!actual?.loose) return policyRules.judge({ expected, actual }, context);
  const loss = policyRules.judge({ expected }, context);
  return atLeast(loss.risk, 'high')
    ? loss
    : judged('medium', 'Topic policy reset', 'Only its own account can use it now, so other callers will fail.');
};

export const snsTopic: Kind = {
  name: 'sns-topic',
  label: 'SNS topic',
  service: 'sns',
  regional: true,
  entries: { aws_sns_topic: main('arn'), aws_sns_topic_policy: part('arn') },
  targets: ({ request, response }) => textsOf(request.topicArn ?? response.topicArn),
  parameters: namedAttribute,
  creates: ['CreateTopic'],
  deletes: ['DeleteTopic'],
  settings: {
    policy: {
      label: 'topic policy',
      parts: 'whole',
      declared: {
        aws_sns_topic: attribute('policy', (document) => (document === null ? undefined : onePolicy(document))),
        aws_sns_topic_policy: policy,
      },
      live: from(topic, livePolicy),
      writes: { SetTopicAttributes: sets('Policy'), AddPermission: replaces, RemovePermission: replaces },
      isDefault: ({ loose }) => loose === true,
      ...policyRules,
      judge: judgePolicy,
    },
    kms_master_key_id: setting({
      label: 'encryption',
      attribute: 'kms_master_key_id',
      live: ({ KmsMasterKeyId }) => KmsMasterKeyId,
      parameter: 'KmsMasterKeyId',
      concern: encryption('messages'),
      put: (key) => ['KmsMasterKeyId', String(key ?? '')],
    }),
    display_name: setting({
      label: 'display name',
      attribute: 'display_name',
      live: ({ DisplayName }) => DisplayName,
      parameter: 'DisplayName',
      concern: cosmetic,
      put: (name) => ['DisplayName', String(name ?? '')],
    }),
  },
  consolePath: (id, region) => `sns/v3/home?region=${region}#/topic/${id}`,
};
