import { ACCOUNT, parseArn } from '../aws/arn.js';
import { canonical } from '../json.js';
import { type Judgement, judged, worstFirst } from '../risk.js';
import { matchesWildcard } from '../wildcard.js';
import type { Condition, Scope, Statement } from './policy.js';

/** An identity policy grants to its holder; a trust or resource policy grants to whoever it names. */
export type PolicyUse = 'identity' | 'trust' | 'resource';

const ESCALATING = [
  'iam:attachrolepolicy',
  'iam:attachuserpolicy',
  'iam:putrolepolicy',
  'iam:putuserpolicy',
  'iam:createpolicyversion',
  'iam:createaccesskey',
  'iam:updateassumerolepolicy',
];
const SENSITIVE = [
  'iam:passrole',
  'sts:assumerole',
  'kms:decrypt',
  'secretsmanager:getsecretvalue',
  'ssm:getparameter',
  's3:getobject',
];

/** Condition keys that tie `"Principal": "*"` to known callers. */
const NARROWING_KEY =
  /^(aws:(principal(orgid|orgpaths|account|arn)|source(account|arn|owner|orgid|vpc|vpce|ip)|userid)|s3:dataaccesspoint(account|arn))$/;

function includes({ not, values }: Scope, value: string): boolean {
  return values.some((pattern) => matchesWildcard(pattern, value)) !== not;
}

function scopeCovers(outer: Scope, inner: Scope): boolean {
  if (!outer.not && outer.values.includes('*')) return true;
  if (outer.not || inner.not)
    return outer.not && inner.not && outer.values.every((value) => inner.values.includes(value));
  return inner.values.every((value) => includes(outer, value));
}

function coversButForConditions(outer: Statement, inner: Statement): boolean {
  return (['principals', 'actions', 'resources'] as const).every((name) => scopeCovers(outer[name], inner[name]));
}

/** Whether `outer` applies to every request that `inner` does. It says no when in doubt. */
function covers(outer: Statement, inner: Statement): boolean {
  const conditions = inner.conditions.map(canonical);
  return (
    coversButForConditions(outer, inner) &&
    outer.conditions.every((condition) => conditions.includes(canonical(condition)))
  );
}

/** What `statements` add to `others`, one action at a time, so that regrouping is no change. */
function beyond(statements: Statement[], others: Statement[], effect: Statement['effect']): Statement[] {
  const rivals = others.filter((other) => other.effect === effect);
  return statements
    .filter((statement) => statement.effect === effect)
    .flatMap((statement) =>
      statement.actions.not
        ? statement
        : statement.actions.values.map((action) => ({ ...statement, actions: { not: false, values: [action] } })),
    )
    .filter((statement) => !rivals.some((rival) => covers(rival, statement)));
}

/** Whether `after` may allow a request that `before` does not. It says yes when in doubt. */
export function allowsMore(before: Statement[], after: Statement[]): boolean {
  return beyond(after, before, 'Allow').length > 0 || beyond(before, after, 'Deny').length > 0;
}

function narrows({ operator, key, values }: Condition): boolean {
  const isOpen = values.some((value) => /^\*$|\/0$/.test(value));
  return NARROWING_KEY.test(key) && !/Not|IfExists|Null|ForAllValues/.test(operator) && !isOpen;
}

function judgePermission({ actions, resources }: Statement): Judgement {
  const anywhere = resources.not || resources.values.includes('*');
  if (anywhere && ESCALATING.some((action) => includes(actions, action))) {
    return judged(
      'critical',
      'Administrator rights granted',
      'The holder can now give itself any permission in the account.',
    );
  }
  const broad = actions.not || actions.values.some((action) => /(^|:)\*$/.test(action));
  if (
    broad ||
    ESCALATING.some((action) => includes(actions, action)) ||
    (anywhere && SENSITIVE.some((action) => includes(actions, action)))
  ) {
    return judged(
      'high',
      'Broad permissions granted',
      "The holder gains a whole service's actions, or access to secrets, data or other roles.",
    );
  }
  return judged('medium', 'Permissions widened', 'The holder can do more than its code allows.');
}

function judgeGrant(
  { principals, conditions }: Statement,
  before: Statement[],
  use: PolicyUse,
  account?: string,
): Judgement {
  const can = use === 'trust' ? 'assume this role' : 'use this resource';
  if (principals.not || principals.values.includes('*')) {
    return conditions.some(narrows)
      ? judged('high', 'Access opened to unnamed callers', `Anyone who meets the condition can ${can}.`)
      : judged('critical', 'Access opened to anyone', `Anyone outside the account can ${can}.`);
  }
  const accountOf = (name: string): string | undefined => (ACCOUNT.test(name) ? name : parseArn(name)?.account);
  const added = principals.values.filter(
    (name) => !before.some((old) => old.effect === 'Allow' && old.principals.values.includes(name)),
  );
  const foreign = added.map(accountOf).find((other) => other !== undefined && other !== account);
  if (foreign) {
    return judged(
      use === 'trust' ? 'critical' : 'high',
      'Access given to another account',
      `Account ${foreign} can now ${can}.`,
    );
  }
  return judged(
    use === 'trust' ? 'high' : 'medium',
    'Access widened',
    `More callers can ${can}, or can do more with it.`,
  );
}

export function judgePolicy(before: Statement[], after: Statement[], use: PolicyUse, account?: string): Judgement {
  const gained = beyond(after, before, 'Allow');
  const judgements = gained.map((statement) =>
    use === 'identity' ? judgePermission(statement) : judgeGrant(statement, before, use, account),
  );
  if (
    gained.some((statement) => before.some((old) => old.effect === 'Allow' && coversButForConditions(old, statement)))
  ) {
    judgements.unshift(
      judged(
        'high',
        'A policy condition was removed or changed',
        'Access that was limited by a condition may now be allowed without it.',
      ),
    );
  }
  if (beyond(before, after, 'Deny').length > 0) {
    judgements.push(
      judged('high', 'A Deny statement was removed or weakened', 'What the policy used to forbid may now be allowed.'),
    );
  }
  if (allowsMore(after, before)) {
    judgements.push(
      judged('medium', 'Access narrowed', 'Nothing is more exposed, but whatever relied on this access will fail.'),
    );
  }
  return (
    worstFirst(judgements)[0] ?? judged('low', 'Policy reworded', 'It allows and denies the same things as before.')
  );
}
