import { DescribeSecurityGroupsCommand } from '@aws-sdk/client-ec2';
import { DeleteObjectCommand } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { STATE_BUCKET } from '../../lab/sketch.js';
import { Tofu } from '../../lab/tofu.js';
import { command } from '../support/command.js';
import { deployed } from '../support/reverting.js';
import { expectNoMail, onlyMail, subjects } from '../support/stack.js';

const [OLD, NEW] = ['before', 'after'].map((folder) => `${folder}/terraform.tfstate`);
const code = (port) => `
  resource "aws_sns_topic" "events" { name = "events" }
  resource "aws_security_group" "web" {
    name = "web"
    ingress {
      protocol    = "tcp"
      from_port   = ${port}
      to_port     = ${port}
      cidr_blocks = ["0.0.0.0/0"]
    }
  }`;

let tofu;
const world = deployed({}, async ({ emulator }) => {
  tofu = await Tofu.project(emulator, 'before');
  await tofu.apply(code(22));
});

test('what init -migrate-state leaves behind is a conflict for the stack and the commands, and hides nothing', async () => {
  const { lab, by, emulator } = world;
  const backend = [`bucket=${STATE_BUCKET}`, `key=${NEW}`].map((setting) => `-backend-config=${setting}`);
  await tofu.run('init', '-migrate-state', '-force-copy', ...backend);
  await world.minutes(1);
  const conflict = `${OLD}: conflict: it looks like an older copy of s3://${STATE_BUCKET}/${NEW}`;
  expect((await onlyMail(lab)).body).toContain(conflict);

  await tofu.apply(code(443));
  await world.minutes(10);
  await expectNoMail(lab);

  const Filters = [{ Name: 'group-name', Values: ['web'] }];
  const { GroupId } = (await by.ec2.send(new DescribeSecurityGroupsCommand({ Filters }))).SecurityGroups[0];
  await lab.hear(await by.authorize(GroupId, 22, '0.0.0.0/0'));
  expect((await onlyMail(lab)).risk).toBe('critical');
  const run = (...args) => command([...args, '--state', `s3://${STATE_BUCKET}`], { env: emulator.env });
  const scan = await run('scan', '--json');
  expect(scan.json().findings).toMatchObject([{ risk: 'critical' }]);
  const init = await run('init', '--output', '-');
  for (const { stderr } of [scan, init]) expect(stderr).toContain(conflict);
  expect(init.stdout).toMatch(/exclude: .*before\/terraform.tfstate/);
  await lab.hear(await by.revoke(GroupId, 22, '0.0.0.0/0'));
});

test('a destroy, and then deleting both states, only ends the conflict', async () => {
  const { lab, by } = world;
  await tofu.run('destroy', '-auto-approve');
  await world.minutes(20);
  await expectNoMail(lab);
  for (const Key of [NEW, OLD]) await by.s3.send(new DeleteObjectCommand({ Bucket: STATE_BUCKET, Key }));
  await world.minutes(20);
  expect(await subjects(lab)).toEqual([expect.stringContaining('problem ended')]);
});
