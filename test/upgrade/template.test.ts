import { expect, test } from 'vitest';
import { ACCOUNT } from '../../lab/emulator.js';
import { configFromContext } from '../../lib/config/context.js';
import { synthesise } from '../../lib/constructs/synthesis.js';
import { file, folder } from '../support/command.js';
import { frozen, frozenPath } from './frozen.js';
import { statefulIn } from './stateful.js';

const README = {
  config: `${folder}/${file('empty.yaml', '')}`,
  state: 's3://acme-tfstate',
  email: 'you@example.com',
  createTrail: 'true',
  revert: 'high',
};

test.each([
  ['readme', 'us-east-1', README],
  ['routes', 'eu-west-1', { config: frozenPath('routes.yaml') }],
])('an upgrade of the %s deployment removes and replaces nothing that holds state', (name, home, context) => {
  const config = configFromContext((key) => context[key]);
  const today = synthesise(config, { account: ACCOUNT, region: home }).flatMap(({ account, region, stack, template }) =>
    statefulIn(template).map((resource) => ({ stack: `${account}/${region}/${stack}`, ...resource })),
  );
  const released = frozen(`${name}-resources`);
  expect(released.map(({ stack, id }) => today.find((one) => one.stack === stack && one.id === id))).toEqual(released);
});
