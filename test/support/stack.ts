import { gunzipSync } from 'node:zlib';
import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { expect } from 'vitest';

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
      .filter((item) => item.format)
      .map((item) => [item.pk.S, item.json?.S ?? gunzipSync(Buffer.concat(pieces(item))).toString()]),
  );
}

export async function findingsOn(lab, id) {
  const rows = await tableRows(lab.emulator.aws, lab.deployment.physicalId('ResponderTable'));
  return [...rows.values()]
    .map((text) => JSON.parse(text).content?.finding)
    .filter((finding) => finding?.resource.id === id);
}
