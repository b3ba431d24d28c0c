import type { ModifyUserMessage, User } from '@aws-sdk/client-elasticache';
import { type Json, objectOf, textOf, textsOf } from '../../json.js';
import { judged } from '../../risk.js';
import { arnOf } from '../api.js';
import { type Concern, headline } from '../concerns.js';
import { main } from '../declare.js';
import type { Kind } from '../kind.js';
import { plainSettings } from '../plain.js';
import { GONE, oneByOne } from '../source.js';
import { elasticache, notFound } from './common.js';

const USER_ARN = arnOf('elasticache', 'user:*');
const NO_PASSWORD = 'no-password';

const users = oneByOne<User>(
  { actions: ['elasticache:DescribeUsers'], resource: USER_ARN },
  notFound('User'),
  async (aws, UserId, region) => {
    const [user] = (await (await elasticache({ aws, region })).describeUsers({ UserId })).Users ?? [];
    return !user || user.Status === 'deleting' ? GONE : user;
  },
);

const setting = plainSettings('aws_elasticache_user', users, {
  event: 'ModifyUser',
  grants: [{ actions: ['elasticache:ModifyUser'], resource: USER_ARN }],
  send: async (target, patch: Partial<ModifyUserMessage>) =>
    (await elasticache(target)).modifyUser({ ...patch, UserId: target.id }),
});

/** Requests and answers spell this one differently, and state may hold either. */
function authenticationOf(type: Json | undefined): string | undefined {
  return textOf(type)?.replace(/-required$/, '');
}

function rulesOf(accessString: Json | undefined): string[] {
  return textOf(accessString)?.trim().split(/\s+/) ?? [];
}

/** Later rules override earlier ones, so `to` is known to allow no more only where it keeps their order. */
function mayAllowMore(from: Json | undefined, to: Json | undefined): boolean {
  const [before, after] = [rulesOf(from), rulesOf(to)];
  if (after.includes('off')) return false;
  const denies = (rule: string): boolean => /^(-|off$|reset|nocommands$)/.test(rule);
  const [kept, keptAfter] = [
    before.filter((rule) => after.includes(rule)),
    after.filter((rule) => before.includes(rule)),
  ];
  return (
    after.some((rule) => !denies(rule) && !before.includes(rule)) ||
    before.some((rule) => denies(rule) && !after.includes(rule)) ||
    kept.join() !== keptAfter.join()
  );
}

const permissions: Concern = {
  judge: (label, declared, live) =>
    mayAllowMore(declared, live)
      ? judged('high', headline(label, declared, live), 'The user may reach more keys, or run more commands.')
      : judged('medium', headline(label, declared, live), 'The user can do no more, but its clients may fail.'),
  widens: (declared, live) => mayAllowMore(live, declared),
  worst: 'high',
};

const signIn: Concern = {
  judge: (label, declared, live) =>
    live === NO_PASSWORD
      ? judged('critical', headline(label, declared, live), 'Whoever can reach the cache can sign in as this user.')
      : judged('medium', headline(label, declared, live), 'Clients that sign in the old way will fail.'),
  worst: 'critical',
};

export const cacheUser: Kind = {
  name: 'cache-user',
  label: 'ElastiCache user',
  service: 'elasticache',
  regional: true,
  caseless: true,
  entries: { aws_elasticache_user: main('user_id') },
  targets: ({ request }) => textsOf(request.userId),
  incidental: ['userId'],
  // Passwords cannot be read, so a call that may carry new ones must not count as fully checked.
  parameters: ({ request }) => {
    const type = authenticationOf(objectOf(request.authenticationMode).type);
    const mayCarry = 'authenticationMode' in request && type !== 'iam' && type !== NO_PASSWORD;
    return mayCarry ? { ...request, passwords: null } : request;
  },
  creates: ['CreateUser'],
  deletes: ['DeleteUser'],
  settings: {
    // ElastiCache rewrites the string, and the provider stores it as rewritten.
    access_string: setting({
      label: 'access string',
      attribute: 'access_string',
      live: ({ AccessString }) => AccessString,
      parameter: ['accessString', 'appendAccessString'],
      concern: permissions,
      put: (rules) => ({ AccessString: String(rules) }),
    }),
    authentication_mode: setting({
      label: 'authentication',
      attribute: 'authentication_mode.type',
      stated: authenticationOf,
      live: ({ Authentication }) => authenticationOf(Authentication?.Type),
      parameter: ['authenticationMode', 'noPasswordRequired'],
      concern: signIn,
    }),
  },
  consolePath: (id, region) => `elasticache/home?region=${region}#/users/${encodeURIComponent(id)}`,
};
