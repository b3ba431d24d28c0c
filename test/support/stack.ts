import { gunzipSync } from 'node:zlib';
import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { expect } from 'vitest';
import { command } from './command.js';

export async function onlyMail(lab) {
  const mails = await lab.mail();
  expect(mails.map(({ subject }) => subject)).toHaveLength(1);
  return mails[0];
}

export async function expectNoMail(lab) {
  expect(await lab.mail()).toEqual([]);
}

/** What must hold after every end-to-end test. */
export function expectHealthy(lab) {
  expect(lab.proxy.calls.length).toBeGreaterThan(0);
  expect(lab.refusedCalls()).toEqual([]);
  expect(lab.runner.errors).toEqual([]);
}

export function decisions(lab, record) {
  const lines = lab.runner.logs.filter((line) => line.includes(record.eventID)).map((line) => JSON.parse(line));
  return lines.filter(({ message }) => message === 'decision').map(({ outcome }) => outcome);
}

/** The text of every row in a table, unpacked. */
export async function tableRows(aws, TableName) {
  const items = [];
  for await (const { Items } of paginateScan({ client: aws.client(DynamoDBClient) }, { TableName }))
    items.push(...Items);
  const pieces = (item) => item.chunks?.L.map(({ S }) => items.find(({ pk }) => pk.S === S).piece.B) ?? [item.gzip.B];
  return new Map(
    items
      .filter((item) => item.json ?? item.gzip ?? item.chunks)
      .map((item) => [item.pk.S, item.json?.S ?? gunzipSync(Buffer.concat(pieces(item))).toString()]),
  );
}

export async function findingsOn(lab, id) {
  const rows = await tableRows(lab.emulator.aws, lab.deployment.physicalId('ResponderTable'));
  return [...rows.values()]
    .map((text) => JSON.parse(text).content?.finding)
    .filter((finding) => finding?.resource.id === id);
}

export async function subjects(lab) {
  return (await lab.mail()).map(({ subject }) => subject);
}

/** The calls by which the revert function has changed watched resources, since it was last asked. */
export function revertWrites(lab) {
  const fresh = lab.proxy.calls.slice(lab.writesSeen ?? 0);
  lab.writesSeen = lab.proxy.calls.length;
  return fresh
    .filter(({ caller, action }) => caller === 'revert' && /^(ec2|iam|s3|lambda):(?!Get|List|Describe)/.test(action))
    .map(({ action }) => action.split(':')[1]);
}

/** Runs the command that an alert names, as someone who holds only the operator policy. */
export function approveFrom(lab, { body }, principalId = 'AIDAAPPROVER') {
  const [, words] = /^ +drift-responder (approve .*)$/m.exec(body);
  return command(words.split(' '), { env: lab.operator(principalId) });
}

function labClock(lab) {
  const clock = `const real = Date.now; Date.now = () => real() + ${lab.runner.now() - Date.now()};`;
  return `--import=data:text/javascript,${encodeURIComponent(clock)}`;
}

/** Runs the command as an operator whose clock is the lab's. */
export function operate(lab, ...args) {
  return command(args, { env: { ...lab.operator('AIDAOPERATOR'), NODE_OPTIONS: labClock(lab) } });
}

/** Runs the command with all rights, and the lab's clock. */
export function administer(lab, ...args) {
  return command(args, { env: { ...lab.emulator.env, NODE_OPTIONS: labClock(lab) } });
}

export function findingIn({ body }) {
  return /^Finding (\w+),/m.exec(body)[1];
}
