import type { ResourcePolicy } from '@aws-sdk/client-cloudwatch-logs';
import { textOf, textsOf } from '../../json.js';
import { byId } from '../api.js';
import { attribute, replaces } from '../declare.js';
import type { Item, Kind } from '../kind.js';
import { onePolicy, policySetting } from '../policies.js';
import { batched, from } from '../source.js';
import { logs } from './log-source.js';

/** A region holds at most ten, and the call lists them all. */
const policies = batched<ResourcePolicy>(
  { actions: ['logs:DescribeResourcePolicies'], resource: '*' },
  50,
  async (aws, _, region) => {
    const client = await logs({ aws, region });
    const all: ResourcePolicy[] = [];
    let nextToken: string | undefined;
    do {
      const page = await client.describeResourcePolicies({ nextToken });
      all.push(...(page.resourcePolicies ?? []));
      nextToken = page.nextToken;
    } while (nextToken);
    return byId(all, ({ policyName }) => policyName);
  },
);

/** AWS adds to its own delivery policy whenever a service is told to log to a new group. */
function liveDocument({ policyName = '', policyDocument }: ResourcePolicy): Item[] | 'unreadable' {
  const items = onePolicy(policyDocument);
  if (items === 'unreadable' || !policyName.startsWith('AWSLogDeliveryWrite')) return items;
  return items.map((item) => ({ ...item, standsFor: () => true }));
}

export const logResourcePolicy: Kind = {
  name: 'log-resource-policy',
  label: 'CloudWatch Logs resource policy',
  service: 'logs',
  regional: true,
  entries: {
    // One that is scoped to a single resource is not in the account's list, and stays attributed.
    aws_cloudwatch_log_resource_policy: {
      main: true,
      ids: ({ policy_name: name, resource_arn: scope }) => (textOf(scope) ? [] : textsOf(name)),
    },
  },
  targets: ({ request }) => (textOf(request.resourceArn) ? [] : textsOf(request.policyName)),
  creates: [],
  deletes: ['DeleteResourcePolicy'],
  settings: {
    policy_document: {
      label: 'policy',
      parts: 'whole',
      declared: { aws_cloudwatch_log_resource_policy: attribute('policy_document', onePolicy) },
      live: from(policies, liveDocument),
      writes: { PutResourcePolicy: replaces },
      ...policySetting('resource', [{ actions: ['logs:PutResourcePolicy'], resource: '*' }], async (target, document) =>
        (await logs(target)).putResourcePolicy({ policyName: target.id, policyDocument: document }),
      ),
    },
  },
  consolePath: (_, region) => `cloudwatch/home?region=${region}#logsV2:log-groups`,
};
