import type { IAM } from '@aws-sdk/client-iam';
import { AwsError, calling } from '../../aws/failure.js';
import { DriftError } from '../../errors.js';
import { decoded } from '../../iam/policy.js';
import { canonical, objectOf, parseJson, textsOf } from '../../json.js';
import { everyPage, iam } from '../api.js';
import { attribute, main, replaces } from '../declare.js';
import type { Kind } from '../kind.js';
import { onePolicy, policySetting } from '../policies.js';
import type { Target } from '../restore.js';
import { from } from '../source.js';
import { iamSource, iamTags, ifPresent, onEvery, pagesOf } from './iam.js';

const MAX_VERSIONS = 5;

async function documentOf(client: IAM, PolicyArn: string, VersionId?: string): Promise<string | undefined> {
  const found = await calling('iam:GetPolicyVersion', () =>
    ifPresent(client.getPolicyVersion({ PolicyArn, VersionId })),
  );
  return found && decoded(found.PolicyVersion?.Document);
}

const policy = iamSource(onEvery('policy', 'GetPolicy', 'GetPolicyVersion'), async (client, PolicyArn) => {
  const { Policy } = await client.getPolicy({ PolicyArn });
  const document = await documentOf(client, PolicyArn, Policy?.DefaultVersionId);
  if (document === undefined)
    throw new AwsError({ reason: 'its default version changed while it was being read', transient: true }, undefined);
  return { document, Tags: Policy?.Tags };
});

/** Stricter than normal form, which drops what a plan would still show, such as a `Sid`. */
function isSameJson(a: string, b: string): boolean {
  return canonical(parseJson(a)) === canonical(parseJson(b));
}

/** Old versions are the only history that a policy has, so none is deleted to make room. */
async function makeDefault(target: Target, PolicyDocument = ''): Promise<unknown> {
  const [client, PolicyArn] = [await iam(target), target.id];
  const pages = pagesOf((Marker) => client.listPolicyVersions({ PolicyArn, Marker }));
  const versions = await everyPage(pages, ({ Versions }) => Versions);
  for (const { VersionId } of versions) {
    const document = await documentOf(client, PolicyArn, VersionId);
    if (document && isSameJson(document, PolicyDocument))
      return client.setDefaultPolicyVersion({ PolicyArn, VersionId });
  }
  if (versions.length >= MAX_VERSIONS) {
    throw new DriftError(
      'aws',
      `none of the policy's ${MAX_VERSIONS} versions is the declared one, and IAM allows no more; delete one and try again`,
    );
  }
  return client.createPolicyVersion({ PolicyArn, PolicyDocument, SetAsDefault: true });
}

export const iamPolicy: Kind = {
  name: 'iam-policy',
  label: 'IAM policy',
  service: 'iam',
  regional: false,
  caseless: true,
  entries: { aws_iam_policy: main('arn') },
  targets: ({ request, response }) => textsOf(request.policyArn ?? objectOf(response.policy).arn),
  creates: ['CreatePolicy'],
  deletes: ['DeletePolicy'],
  settings: {
    policy: {
      label: 'policy',
      parts: 'whole',
      declared: { aws_iam_policy: attribute('policy', onePolicy) },
      live: from(policy, ({ document }) => onePolicy(document)),
      writes: { CreatePolicyVersion: replaces, SetDefaultPolicyVersion: replaces },
      ...policySetting(
        'identity',
        [onEvery('policy', 'ListPolicyVersions', 'GetPolicyVersion', 'SetDefaultPolicyVersion', 'CreatePolicyVersion')],
        makeDefault,
      ),
    },
    tags: iamTags('aws_iam_policy', policy, {
      sort: 'policy',
      noun: 'Policy',
      tag: (client, PolicyArn, Tags) => client.tagPolicy({ PolicyArn, Tags }),
      untag: (client, PolicyArn, TagKeys) => client.untagPolicy({ PolicyArn, TagKeys }),
    }),
  },
  consolePath: (id) => `iam/home#/policies/details/${encodeURIComponent(id)}`,
};
