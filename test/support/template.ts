import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { DriftResponder } from '../../lib/index.js';
import { folder } from './command.js';

export const MINIMAL = { states: ['s3://states'], notify: [{ email: 'team@example.com' }] };
export const FULL = {
  states: ['s3://states/prod', { url: 's3://more-states', account: '210987654321' }],
  notify: [{ email: 'team@example.com', minRisk: 'high' }],
  deployers: ['arn:aws:iam::*:role/ci'],
  lockTables: ['locks'],
  stateEncryption: {
    passphraseSecrets: ['arn:aws:secretsmanager:eu-west-1:123456789012:secret:a-AbCdEf'],
    kmsKeys: ['arn:aws:kms:eu-west-1:123456789012:key/1'],
  },
  createTrail: true,
};

let count = 0;
export function build(props, region) {
  const app = new App({
    outdir: join(folder, `out${count++}`),
    context: { '@aws-cdk/core:validateAgainstDefaultRules': true },
  });
  const stack = new Stack(app, 'DriftResponder', { env: region && { account: '123456789012', region } });
  new DriftResponder(stack, 'Responder', props);
  return { app, stack, stacks: () => app.node.children.filter(Stack.isStack) };
}

export const all = (template, type) =>
  Object.entries(template.findResources(type)).map(([id, resource]) => ({ id, ...resource, ...resource.Properties }));
export const one = (template, type, name) => all(template, type).find(({ id }) => id.includes(name));
export const referent = (value) => [Object.values(value)[0]].flat()[0];
// CDK moves what does not fit in a role's own policy to managed ones.
export const grantsOf = (template, name) =>
  [...all(template, 'AWS::IAM::Policy'), ...all(template, 'AWS::IAM::ManagedPolicy')]
    .filter(({ id }) => id.includes(name))
    .flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
export const actionsOf = (template, name) => grantsOf(template, name).flatMap(({ Action }) => Action);
