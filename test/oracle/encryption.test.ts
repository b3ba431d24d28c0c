import { CreateKeyCommand, KMSClient } from '@aws-sdk/client-kms';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SNS } from '@aws-sdk/client-sns';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startEmulator } from '../../lab/emulator.js';
import { Lab, prepareAccount } from '../../lab/lab.js';
import { STATE_BUCKET } from '../../lab/sketch.js';
import { Tofu } from '../../lab/tofu.js';
import { command, file, folder } from '../support/command.js';
import { expectHealthy, onlyMail } from '../support/stack.js';

const PASSPHRASE = 'a passphrase that is long enough';
let emulator;
let config;

const inventory = (name, env = {}, ...flags) =>
  command(['inventory', '--state', `s3://${STATE_BUCKET}/${name}`, '--json', ...flags], {
    env: { ...emulator.env, ...env },
  });

async function applyEncrypted(name, provider, settings) {
  const tofu = await Tofu.project(emulator, name);
  await tofu.apply(`
    terraform {
      encryption {
        key_provider "${provider}" "main" {
          ${settings.join('\n')}
        }
        method "aes_gcm" "main" { keys = key_provider.${provider}.main }
        state { method = method.aes_gcm.main }
      }
    }
    resource "aws_sns_topic" "${name}" { name = "${name}" }`);
  const { Body } = await emulator.aws
    .client(S3Client)
    .send(new GetObjectCommand({ Bucket: STATE_BUCKET, Key: `${name}/terraform.tfstate` }));
  expect(Object.keys(JSON.parse(await Body.transformToString()))).toContain('encrypted_data');
}

beforeAll(async () => {
  emulator = await startEmulator();
  await prepareAccount(emulator);
  const { KeyMetadata } = await emulator.aws.client(KMSClient).send(new CreateKeyCommand({}));
  const { ARN } = await emulator.aws
    .client(SecretsManagerClient)
    .send(new CreateSecretCommand({ Name: 'tofu', SecretString: `${PASSPHRASE}\n` }));
  config = file('encrypted.yaml', {
    states: [`s3://${STATE_BUCKET}`],
    stateEncryption: { passphraseSecrets: [ARN], kmsKeys: [KeyMetadata.Arn] },
  });
  const passphrase = `passphrase = "${PASSPHRASE}"`;
  await applyEncrypted('usual', 'pbkdf2', [passphrase]);
  await applyEncrypted('tuned', 'pbkdf2', [
    passphrase,
    'hash_function = "sha256"',
    'key_length = 16',
    'iterations = 200000',
    'encrypted_metadata_alias = "renamed"',
  ]);
  await applyEncrypted('kms', 'aws_kms', [
    `kms_key_id = "${KeyMetadata.KeyId}"`,
    'key_spec = "AES_256"',
    'region = "us-east-1"',
  ]);
});
afterAll(() => emulator?.stop());

test.each([
  ['usual', { DRIFT_RESPONDER_PASSPHRASE: PASSPHRASE }],
  ['tuned', { DRIFT_RESPONDER_PASSPHRASE: PASSPHRASE }],
  ['kms', {}],
])('the command opens the %s state', async (name, env) => {
  expect((await inventory(name, env)).json()).toMatchObject({
    entries: [{ address: `aws_sns_topic.${name}` }],
    problems: [],
  });
});

test('the command takes the passphrase from Secrets Manager', async () => {
  expect((await inventory('usual', {}, '--config', config)).json().entries).toHaveLength(1);
});

test.each([
  [{}, 'no key was given'],
  [{ DRIFT_RESPONDER_PASSPHRASE: 'wrong' }, 'no given key opens it'],
])('with %j it is a problem, never an empty state', async (env, message) => {
  const { code, json } = await inventory('usual', env);
  expect([code, json().problems]).toMatchObject([1, [{ message: expect.stringContaining(message) }]]);
});

test('the stack opens them all, within its role, and shows the passphrase nowhere', async () => {
  const lab = await Lab.deploy(emulator, { config: `${folder}/${config}` });
  try {
    await lab.runner.settle();
    expect((await onlyMail(lab)).subject).toBe('[LOW] First check: 0 findings in 3 states');
    const topicArn = 'arn:aws:sns:us-east-1:123456789012:kms';
    await emulator.aws.client(SNS).deleteTopic({ TopicArn: topicArn });
    await lab.hear({ call: 'sns:DeleteTopic', request: { topicArn } });
    expect((await onlyMail(lab)).body).toContain('aws_sns_topic.kms');
    expect([...lab.runner.logs, ...lab.proxy.calls.map(({ body }) => body)].join()).not.toContain(PASSPHRASE);
    expectHealthy(lab);
  } finally {
    await lab.stop();
  }
});
