import { PutRolePolicyCommand } from '@aws-sdk/client-iam';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Changes } from '../../lab/changes.js';
import { ACCOUNT, startEmulator } from '../../lab/emulator.js';
import { Lab, prepareAccount } from '../../lab/lab.js';
import { inlineRule, Sketch } from '../../lab/sketch.js';
import { MINUTE } from '../../lib/time.js';
import { command, file, folder } from '../support/command.js';
import { expectHealthy, tableRows } from '../support/stack.js';

// Every planted secret matches this. The address ranges are secrets too.
const SECRET = /canary|203\.0\.113\.|192\.0\.2\.|7391824/i;

let emulator;
let lab;
let state;
let records;

const policy = (resource) =>
  JSON.stringify({
    Version: '2012-10-17',
    Statement: [{ Effect: 'Allow', Action: 's3:GetObject', Resource: `arn:aws:s3:::${resource}` }],
  });

beforeAll(async () => {
  emulator = await startEmulator();
  await prepareAccount(emulator);
  const changes = new Changes(emulator.aws);
  state = new Sketch(emulator, 'prod/terraform.tfstate');

  // The rule is marked as sensitive, but its parent's copy of it is not.
  const group = await state.group('aws_security_group.office', [[22, '203.0.113.0/24']]);
  state.entries['aws_security_group_rule.office'] = {
    id: 'sgrule-1',
    type: 'ingress',
    security_group_id: group,
    ...inlineRule(22, '203.0.113.0/24'),
    sensitive: ['cidr_blocks'],
  };
  await changes.tag(group, 'DbPassword', 'canary-tag');
  state.set('aws_security_group.office', { tags: { DbPassword: 'canary-tag' } });

  // This policy is secret only because the config says so.
  const putPolicy = async (document) => {
    await changes.iam.send(new PutRolePolicyCommand({ RoleName: 'app', PolicyName: 'read', PolicyDocument: document }));
    return { call: 'iam:PutRolePolicy', request: { roleName: 'app', policyName: 'read', policyDocument: document } };
  };
  await state.role('app');
  await putPolicy(policy('canary-policy'));
  state.set('aws_iam_role.app', { inline_policy: [{ name: 'read', policy: policy('canary-policy') }] });
  state.entries['aws_iam_role_policy.read'] = {
    id: 'app:read',
    role: 'app',
    name: 'read',
    policy: policy('canary-policy'),
  };

  await state.function('api', { TOKEN: 'canary-environment' });
  Object.assign(state.entries, {
    'aws_ssm_parameter.password': {
      id: '/db/password',
      name: '/db/password',
      value: 'canary-parameter',
      sensitive: ['value'],
    },
    'aws_appsync_api_key.main': {
      id: 'api1:da2-canary-key',
      api_id: 'api1',
      key: 'da2-canary-key',
      sensitive: ['key'],
    },
    'aws_db_instance.main': {
      id: 'db-ABC',
      identifier: 'main',
      arn: `arn:aws:rds:us-east-1:${ACCOUNT}:db:main`,
      password: 'canary-database',
      port: 7391824,
      sensitive: ['port'],
    },
  });
  await state.save();
  file('drift-responder.yaml', `states: [${state.url}]\nsecretAttributes: [aws_iam_role_policy.policy]\n`);
  lab = await Lab.deploy(emulator, { config: `${folder}/drift-responder.yaml` });
  await lab.runner.settle();

  await changes.setVariables('api', { TOKEN: 'canary-live-environment' });
  const logged = [
    await changes.editRule(group, 22, '192.0.2.0/24'),
    await changes.tag(group, 'DbPassword', 'canary-live-tag'),
    await putPolicy(policy('canary-live-policy')),
    {
      call: 'lambda:UpdateFunctionConfiguration20150331v2',
      request: {
        functionName: 'api',
        timeout: 30,
        description: 'canary-text',
        environment: { variables: { PIN: 7391824, TOKEN: 'canary-request' } },
      },
    },
    {
      call: 'ssm:PutParameter',
      request: { name: '/db/password', value: 'arn:aws:s3:::canary-shaped-like-an-arn', overwrite: true },
    },
    {
      call: 'rds:ModifyDBInstance',
      request: { dBInstanceIdentifier: 'main', masterUserPassword: 'canary-0123abcd', port: 7391824 },
    },
    {
      call: 'secretsmanager:CreateSecret',
      request: { name: 'new', secretString: 'canary-new-secret', clientRequestToken: 'canary-token' },
    },
  ];
  records = [...logged.map((one) => lab.record(one)), lab.record(logged[3], 'disguised')];
  await lab.deliver(...records);
  await lab.runner.advance(2 * MINUTE);
});
afterAll(async () => {
  await lab?.stop();
  await emulator?.stop();
});

test('nothing that is written to the table holds a secret, and nothing that is asked of it', async () => {
  const rows = await tableRows(emulator.aws, lab.deployment.physicalId('ResponderTable'));
  expect([...rows.values()].join()).toContain('"waiting"');
  expect([...rows].flat().join('\n')).not.toMatch(SECRET);
  // This covers every request that a function made: to the table, the queues, the topic and the bus.
  expect(lab.proxy.calls.map(({ body }) => body).join('\n')).not.toMatch(SECRET);
  expectHealthy(lab);
});

test('changed secrets are reported as changed, with no value, in mail and in events', async () => {
  await lab.runner.advance(5 * MINUTE);
  const mails = await lab.mail();
  expect(mails[0].subject).toBe('[LOW] First check: 0 findings in 1 state');
  const text = mails.map(({ subject, body }) => `${subject}\n${body}`).join('\n');
  for (const part of [
    'Secret inbound rule added',
    'Secret inline policy changed',
    'read: (hidden)',
    'TOKEN: (hidden)',
    'aws_lambda_function.api',
    'environment.variables.TOKEN',
    'timeout = 30',
    'aws_ssm_parameter.password',
    'aws_db_instance.main',
    'Unmanaged secretsmanager secret',
  ]) {
    expect(text).toContain(part);
  }
  expect(text).not.toMatch(SECRET);
  const events = await lab.events();
  expect(events).toHaveLength(mails.length);
  expect(JSON.stringify(events)).not.toMatch(SECRET);
});

test('the logs hold none, and the queues keep none', async () => {
  expect(lab.runner.logs.filter((line) => line.includes('"decision"'))).toHaveLength(records.length);
  expect(lab.runner.logs.join('\n')).not.toMatch(SECRET);
  // EventBridge puts the whole record on the queue. The functions' own messages hold only keys.
  expect(lab.runner.messages.filter((body) => !body.includes('AWS API Call via CloudTrail')).join()).not.toMatch(
    SECRET,
  );
  for (const queue of ['RespondQueue', 'IndexQueue', 'RespondDeadLetters', 'IndexDeadLetters', 'Undelivered']) {
    expect(await lab.drain(lab.deployment.queueUrl(`ResponderOperations${queue}`))).toEqual([]);
  }
});

test.each([
  [['inventory'], 'aws_appsync_api_key.main'],
  [['scan'], 'DbPassword: (hidden)'],
  [['explain', 'records.json'], 'aws_iam_role_policy.read'],
])('%j prints none, as text or as JSON', async (args, part) => {
  file('records.json', records);
  for (const flags of [[], ['--json']]) {
    const { stdout, stderr } = await command([...args, ...flags], { env: emulator.env });
    expect(stdout).toContain(part);
    expect(stdout + stderr).not.toMatch(SECRET);
  }
});

test('errors about damaged files quote none', async () => {
  const damaged = '{"version": 4, "serial": 1, "password": canary-unquoted}';
  const asState = await command(['inventory', '--state', file('damaged.tfstate', damaged)]);
  const asRecord = await command(['explain', file('damaged.json', damaged)], { env: emulator.env });
  for (const { stderr } of [asState, asRecord]) {
    expect(stderr).toContain('is not valid JSON');
    expect(stderr).not.toMatch(SECRET);
  }
});
