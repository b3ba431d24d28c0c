import { calling } from '../../aws/failure.js';
import { decoded } from '../../iam/policy.js';
import { type Json, objectsOf, textOf, textsOf } from '../../json.js';
import { type Judgement, judged } from '../../risk.js';
import type { TrailRecord } from '../../trail/record.js';
import { adds, attribute, keyed, main, part, removes, replaces, sets, single } from '../declare.js';
import type { Change, Item, Kind } from '../kind.js';
import { onePolicy, policyItems, policySetting } from '../policies.js';
import { from, oneByOne, type Source } from '../source.js';
import { namedTags, tagItems, tags } from '../tags.js';

import {
  onRoles,
  ROLE_ARN,
  type RoleCall,
  restoreAttachments,
  restoreBoundary,
  restoreDescription,
  restoreSessionLimit,
  restoreTags,
  withRole,
  writeInline,
  writeTrust,
} from './restore.js';

function roleSource<T>(actions: string[], read: RoleCall<T>): Source<T> {
  return oneByOne({ actions, resource: ROLE_ARN }, 'NoSuchEntityException', (aws, id) => withRole({ aws, id }, read));
}

const role = roleSource(
  ['iam:GetRole'],
  async (sdk, client, RoleName) => (await client.send(new sdk.GetRoleCommand({ RoleName }))).Role,
);

const attached = roleSource(['iam:ListAttachedRolePolicies'], async (sdk, client, RoleName) => {
  const arns: string[] = [];
  for await (const page of sdk.paginateListAttachedRolePolicies({ client }, { RoleName })) {
    arns.push(...(page.AttachedPolicies ?? []).flatMap(({ PolicyArn }) => PolicyArn ?? []));
  }
  return arns;
});

const inline = roleSource(['iam:ListRolePolicies', 'iam:GetRolePolicy'], async (sdk, client, RoleName) => {
  const policies: [string, string][] = [];
  for await (const page of sdk.paginateListRolePolicies({ client }, { RoleName })) {
    for (const PolicyName of page.PolicyNames ?? []) {
      // A policy deleted since the listing gives the same error as a deleted role.
      const policy = await calling('iam:GetRolePolicy', () =>
        client.send(new sdk.GetRolePolicyCommand({ RoleName, PolicyName })).catch((error: unknown) => {
          if (!(error instanceof sdk.NoSuchEntityException)) throw error;
        }),
      );
      if (policy) policies.push([PolicyName, decoded(policy.PolicyDocument)]);
    }
  }
  return policies;
});

function attachments(arns: Json | undefined): Item[] {
  return textsOf(arns).map((arn) => ({ key: arn, value: arn, text: [arn] }));
}

function judgeAttachment({ expected, actual }: Change): Judgement {
  const arn = (actual ?? expected)?.key ?? '';
  const name = arn.slice(arn.lastIndexOf('/') + 1);
  if (!actual) {
    return /deny|quarantine/i.test(name)
      ? judged('high', `${name} detached`, 'By its name this policy forbids things, which may now be allowed.')
      : judged('medium', `${name} detached`, 'Whatever uses this role loses those permissions, and may fail.');
  }
  const headline = `${name} attached`;
  if (!/^arn:[\w-]+:iam::aws:/.test(arn))
    return judged('high', headline, 'The role gains whatever this policy allows. Its contents were not read.');
  if (['AdministratorAccess', 'IAMFullAccess', 'PowerUserAccess'].includes(name)) {
    return judged('critical', headline, 'Whoever can use this role can now do almost anything in the account.');
  }
  return /ReadOnly|ViewOnly|SecurityAudit|BasicExecution|DenyAll/.test(name)
    ? judged('medium', headline, 'The role gains permissions that its code does not give it.')
    : judged('high', headline, 'The role gains the right to change things that its code does not give it.');
}

function judgeBoundary({ expected, actual }: Change): Judgement {
  if (!expected) return judged('medium', 'Permissions boundary added', 'The role may lose permissions that it needs.');
  return judged(
    'high',
    `Permissions boundary ${actual ? 'replaced' : 'removed'}`,
    'The limit on what this role can ever do no longer holds.',
  );
}

const namedAttachment = ({ request }: TrailRecord): Item[] => attachments(request.policyArn);
const namedInline = ({ request }: TrailRecord): Item[] => {
  const name = textOf(request.policyName) ?? '';
  const items = policyItems([[name, request.policyDocument]]);
  return items === 'unreadable' || items.length === 0 ? [keyed(name)] : items;
};
const sessionLimit = (seconds: Json | undefined): Item[] =>
  single(Number(seconds ?? 3600), `${seconds ?? 3600} seconds`);

export const iamRole: Kind = {
  name: 'iam-role',
  label: 'IAM role',
  service: 'iam',
  regional: false,
  caseless: true,
  entries: {
    aws_iam_role: main('name'),
    aws_iam_role_policy: part('role'),
    aws_iam_role_policy_attachment: part('role'),
    aws_iam_role_policy_attachments_exclusive: part('role_name'),
    aws_iam_policy_attachment: part('roles'),
  },
  targets: ({ request }) => textsOf(request.roleName),
  incidental: ['roleName'],
  creates: ['CreateRole'],
  deletes: ['DeleteRole'],
  settings: {
    assume_role_policy: {
      label: 'trust policy',
      parts: 'whole',
      declared: { aws_iam_role: attribute('assume_role_policy', onePolicy) },
      live: from(role, (live) => onePolicy(decoded(live?.AssumeRolePolicyDocument))),
      writes: { UpdateAssumeRolePolicy: replaces },
      ...policySetting('trust', onRoles('UpdateAssumeRolePolicy'), writeTrust),
    },
    inline_policy: {
      label: 'inline policy',
      parts: 'items',
      declared: {
        aws_iam_role: attribute('inline_policy', (blocks) =>
          policyItems(objectsOf(blocks).map(({ name, policy }) => [String(name), policy])),
        ),
        aws_iam_role_policy: attribute('policy', (policy, { name }) => policyItems([[String(name), policy]])),
      },
      live: from(inline, policyItems),
      writes: { PutRolePolicy: adds(namedInline), DeleteRolePolicy: removes(namedInline) },
      ...policySetting('identity', onRoles('PutRolePolicy', 'DeleteRolePolicy'), writeInline),
    },
    managed_policy_arns: {
      label: 'attached policy',
      parts: 'items',
      declared: {
        aws_iam_role: attribute('managed_policy_arns', attachments),
        aws_iam_role_policy_attachment: attribute('policy_arn', attachments),
        aws_iam_role_policy_attachments_exclusive: attribute('policy_arns', attachments),
        aws_iam_policy_attachment: attribute('policy_arn', attachments),
      },
      live: from(attached, attachments),
      writes: { AttachRolePolicy: adds(namedAttachment), DetachRolePolicy: removes(namedAttachment) },
      judge: judgeAttachment,
      secretRisk: 'medium',
      keysAreValues: true,
      restore: restoreAttachments,
    },
    permissions_boundary: {
      label: 'permissions boundary',
      parts: 'whole',
      declared: { aws_iam_role: attribute('permissions_boundary', (arn) => single(textOf(arn))) },
      live: from(role, (live) => single(live?.PermissionsBoundary?.PermissionsBoundaryArn)),
      writes: { PutRolePermissionsBoundary: replaces, DeleteRolePermissionsBoundary: replaces },
      judge: judgeBoundary,
      restore: restoreBoundary,
      secretRisk: 'high',
    },
    max_session_duration: {
      label: 'longest session',
      parts: 'whole',
      declared: { aws_iam_role: attribute('max_session_duration', sessionLimit) },
      live: from(role, (live) => sessionLimit(live?.MaxSessionDuration)),
      writes: { UpdateRole: sets('maxSessionDuration') },
      restore: restoreSessionLimit,
      judge: ({ expected, actual }) =>
        Number(actual?.value) > Number(expected?.value)
          ? judged('medium', 'Sessions lengthened', 'Stolen credentials for this role stay usable for longer.')
          : judged('low', 'Sessions shortened', 'Callers that ask for a longer session will be refused.'),
      secretRisk: 'medium',
    },
    description: {
      label: 'description',
      parts: 'whole',
      declared: { aws_iam_role: attribute('description', (text) => single(textOf(text))) },
      live: from(role, (live) => single(textOf(live?.Description))),
      writes: { UpdateRole: sets('description'), UpdateRoleDescription: replaces },
      restore: restoreDescription,
      judge: () => judged('low', 'Description changed', 'The role can do the same things as before.'),
      secretRisk: 'low',
    },
    tags: tags(
      ['aws_iam_role'],
      from(role, (live) => tagItems(live?.Tags)),
      { TagRole: adds(namedTags), UntagRole: removes(namedTags) },
      restoreTags,
    ),
  },
  consolePath: (id) => `iam/home#/roles/details/${encodeURIComponent(id)}`,
};
