import { z } from 'zod';
import { ACCOUNT } from '../aws/arn.js';
import { risk, shaped, trueOrFalse } from '../config/shapes.js';
import { KINDS } from '../kinds/registry.js';
import { unique } from '../lists.js';
import { DAY, parseDuration } from '../time.js';
import { settingsNamed } from './match.js';
import { MODES, type Rule, type RuleProps, reverts } from './rule.js';

const MAX_GRACE = DAY;

/** An empty list is refused, since it could mean either everything or nothing. */
function oneOrMore<T extends z.ZodType>(element: T): z.ZodOptional<z.ZodType<z.output<T>[]>> {
  const values = z.array(element).min(1, 'must not be empty');
  return z.preprocess((value) => (value === null ? [] : [value].flat()), values).optional();
}

const text = z.string('must be text').min(1, 'must not be empty');

function faultsOf(rule: Rule): [key: keyof Rule, message: string][] {
  const onlyFor = (modes: string[], ...keys: (keyof Rule)[]): [keyof Rule, string][] =>
    keys
      .filter((key) => rule[key] !== undefined && !modes.includes(rule.mode))
      .map((key) => [key, `has no meaning with mode ${rule.mode}`]);
  const faults = [
    ...onlyFor(['enforce'], 'widen', 'grace'),
    ...onlyFor(['approve', 'enforce'], 'origins', 'selfApproval'),
  ];
  if (rule.mode === 'skip' && !rule.reason) faults.push(['reason', 'must say why these changes are skipped']);
  if (!reverts(rule)) return faults;
  if (!rule.state) faults.push(['state', 'must name the states that the rule trusts, such as "prod/**"']);
  if (!rule.settings) faults.push(['settings', 'must name the settings that may be reverted, such as [ingress]']);
  const all = KINDS.flatMap(({ settings }) => Object.keys(settings));
  const possible = unique(settingsNamed({ ...rule, settings: all }).map(({ name }) => name)).sort();
  if (possible.length === 0) return [...faults, ['type', 'matches no type that can be reverted']];
  const known = rule.type ? `that type has ${possible.join(', ')}` : 'see docs/coverage.md';
  for (const name of rule.settings?.filter((one) => !possible.includes(one)) ?? [])
    faults.push(['settings', `has ${name}, which is not a setting that can be reverted (${known})`]);
  return faults;
}

export const ruleSchema: z.ZodType<Rule> = z
  .strictObject({
    mode: z.enum(MODES, `must be one of ${MODES.join(', ')}`),
    reason: text.optional(),
    account: oneOrMore(shaped(ACCOUNT, 'an account id of 12 digits, in quotes')),
    region: oneOrMore(shaped(/^[a-z\d*-]+$/, 'a region, such as eu-west-1, or global')),
    state: oneOrMore(text.refine((glob) => !glob.startsWith('!'), 'cannot start with !; add a later rule instead')),
    address: oneOrMore(text),
    type: oneOrMore(shaped(/^[\w*]+$/, 'a Terraform type, such as aws_security_group')),
    tags: z.record(z.string(), z.string('must be text, in quotes'), 'must hold keys and values').optional(),
    settings: oneOrMore(shaped(/^\w+$/, "a setting's name, such as ingress")),
    actor: oneOrMore(
      shaped(
        /^arn:[\w*-]+:(iam::\S+|sts::[\d*]+:federated-user\/\S+)$/,
        "a role's or user's ARN, such as arn:aws:iam::*:role/app",
      ),
    ),
    minRisk: risk.optional(),
    origins: oneOrMore(
      z.enum(['sdk', 'unknown'], 'must be sdk or unknown; applies and services are never reverted unasked'),
    ),
    widen: trueOrFalse.optional(),
    grace: z
      .string('must be a length of time, such as 15m')
      .refine((length) => parseDuration(length) <= MAX_GRACE, 'must be a length of time up to a day, such as 15m or 2h')
      .optional(),
    selfApproval: trueOrFalse.optional(),
  } satisfies Record<keyof RuleProps, z.ZodType>)
  .superRefine((rule, context) => {
    for (const [key, message] of faultsOf(rule)) context.addIssue({ code: 'custom', path: [key], message });
  });
