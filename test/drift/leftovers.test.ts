import { expect, test } from 'vitest';
import { inlineRule } from '../../lab/sketch.js';
import { compareSetting } from '../../lib/drift/compare.js';
import { mayBeLeftInCopy } from '../../lib/drift/leftovers.js';
import { kindNamed } from '../../lib/kinds/registry.js';
import { digest, indexOf } from '../support/states.js';

const policy = (Principal) =>
  JSON.stringify({ Statement: [{ Effect: 'Allow', Principal, Action: 's3:GetObject', Resource: '*' }] });
const OWN = policy({ AWS: 'arn:aws:iam::123456789012:role/app' });
const [WEB, SSH] = [inlineRule(443, '10.0.0.0/8'), inlineRule(22, '10.0.0.0/8')];
const vpcs = (...ids) => ids.map((vpc_id) => ({ vpc_id, vpc_region: 'us-east-1' }));
const encrypted = [{ rule: [{ apply_server_side_encryption_by_default: [{ sse_algorithm: 'aws:kms' }] }] }];

/** What is live is given as the attributes that a refresh would find. */
test.each([
  [true, 'aws_security_group', 'ingress', { ingress: [WEB] }, { ingress: [] }],
  [false, 'aws_security_group', 'ingress', { ingress: [WEB, SSH] }, { ingress: [WEB] }],
  [false, 'aws_security_group', 'tags', { tags: { Team: 'web' } }, { tags: {} }],
  [true, 'aws_s3_bucket', 'policy', { policy: OWN }, { policy: '' }],
  [false, 'aws_s3_bucket', 'policy', { policy: OWN }, { policy: policy('*') }],
  [true, 'aws_s3_bucket', 'versioning', { versioning: [{ enabled: true }] }, { versioning: [{ enabled: false }] }],
  [false, 'aws_s3_bucket', 'versioning', { versioning: [{ enabled: false }] }, { versioning: [{ enabled: true }] }],
  [
    true,
    'aws_s3_bucket',
    'encryption',
    { server_side_encryption_configuration: encrypted },
    { server_side_encryption_configuration: [] },
  ],
  [true, 'aws_route53_zone', 'vpc', { vpc: vpcs('vpc-1', 'vpc-2') }, { vpc: vpcs('vpc-1') }],
])(
  'it is %s that a destroyed part could leave %s %s at %j in state and %j live',
  async (is, type, name, stated, live) => {
    const claimsWith = async (attributes) =>
      [
        ...(
          await indexOf({ [`${type}.a`]: { id: 'sg-1', bucket: 'a', zone_id: 'Z1', ...attributes } })
        ).claims.values(),
      ][0];
    const claims = await claimsWith(stated);
    const kind = kindNamed(claims[0].kind);
    const [{ settings }] = await claimsWith(live);
    const differences = compareSetting(name, kind.settings[name], settings[name], { kind, claims, digest });
    expect(differences.map((one) => mayBeLeftInCopy(one, { kind, claims }, differences))).toEqual([is]);
  },
);
