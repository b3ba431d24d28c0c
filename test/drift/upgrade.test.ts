import { afterAll, beforeAll, expect, test } from 'vitest';
import { Changes } from '../../lab/changes.js';
import { ACCOUNT, startEmulator } from '../../lab/emulator.js';
import { prepareAccount } from '../../lab/lab.js';
import { Sketch, STATE_BUCKET } from '../../lab/sketch.js';
import { renderText } from '../../lib/notify/text.js';
import { startCore } from '../support/core.js';
import { inbound } from '../support/live.js';

let emulator;

beforeAll(async () => {
  emulator = await startEmulator();
  await prepareAccount(emulator);
});
afterAll(() => emulator?.stop());

/** A watch row as it was stored before there were rules: no prospects, fingerprints or principal ids. It owes an alert. */
function earlierRow(id, state, time) {
  const entry = { state, address: 'aws_security_group.web' };
  const actor = { name: 'support', origin: 'cli', arn: `arn:aws:iam::${ACCOUNT}:user/support`, consoleSession: false };
  const place = { account: ACCOUNT, region: 'us-east-1' };
  const write = {
    eventId: '1',
    eventName: 'AuthorizeSecurityGroupIngress',
    service: 'ec2',
    time: new Date(time).toISOString(),
    ...place,
    actor,
  };
  const heard = {
    write,
    effects: { ingress: { does: 'add', names: [] } },
    byDeployer: false,
    heardAt: time,
    answered: true,
  };
  const key = 'tcp port 22 from 0.0.0.0/0';
  const actual = { key, value: { protocol: 'tcp', from: 22, to: 22, peer: '0.0.0.0/0', description: '' }, text: [key] };
  const judgement = { risk: 'critical', headline: 'SSH opened to the internet', reason: 'Anyone can connect.' };
  const finding = {
    id: 'abcdefabcdef',
    status: 'changed',
    stage: 'open',
    risk: 'critical',
    peakRisk: 'critical',
    resource: { label: 'security group', id, ...place },
    entry,
    differences: [
      { ...entry, ...judgement, setting: 'ingress', label: 'inbound rule', expected: null, actual: key, cause: write },
    ],
    history: [{ time: write.time, event: 'opened' }],
  };
  const content = {
    resource: { kind: 'security-group', id, ...place },
    writes: [heard],
    reads: { ingress: { at: time, refs: [] } },
    differences: [
      { setting: 'ingress', key, entry, actual, ...judgement, firstSeen: time, cause: heard, reported: true },
    ],
    corrections: [],
    rereads: [],
    finding,
  };
  return { content, outbox: [{ alert: { type: 'finding', risk: 'critical', finding, notes: [] }, channel: 'topic' }] };
}

test('a finding from before there were rules stays whole, is not reverted unasked, and ends as it would have', async () => {
  const by = new Changes(emulator.aws);
  const state = new Sketch(emulator, 'prod/terraform.tfstate');
  const group = await state.group('aws_security_group.web');
  await state.save();
  await by.authorize(group, 22, '0.0.0.0/0');
  const core = await startCore(emulator.endpoint, { states: `s3://${STATE_BUCKET}`, revert: 'high' });
  await core.context.table.put(`watch#${ACCOUNT}#us-east-1#security-group#${group}`, {
    value: earlierRow(group, state.url, Date.now() - 60_000),
  });

  const [owed, offered] = await core.install();
  expect(renderText(owed).subject).toContain('SSH opened to the internet');
  expect(offered.finding).toMatchObject({
    id: 'abcdefabcdef',
    differences: [{ cause: { eventId: '1' }, revert: { code: 'rules-changed' } }],
  });
  await core.advance(3);
  expect(await inbound(by, group)).toEqual(['22 0.0.0.0/0']);
  await core.hear(await by.revoke(group, 22, '0.0.0.0/0'));
  expect(core.alerts().at(-1).finding).toMatchObject({ id: 'abcdefabcdef', ending: 'undone' });
});
