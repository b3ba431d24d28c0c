import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../lib/json.js';
import { ACCOUNT } from './emulator.js';

export function session(role: string, name: string, path = ''): JsonObject {
  return {
    type: 'AssumedRole',
    principalId: `AROA${role.replace(/\W|_/g, '').toUpperCase().slice(0, 17)}:${name}`,
    arn: `arn:aws:sts::${ACCOUNT}:assumed-role/${role}/${name}`,
    accountId: ACCOUNT,
    sessionContext: {
      sessionIssuer: {
        type: 'Role',
        arn: `arn:aws:iam::${ACCOUNT}:role/${path}${role}`,
        accountId: ACCOUNT,
        userName: role,
      },
    },
  };
}

const TERRAFORM = 'APN/1.0 HashiCorp/1.0 Terraform/1.11.5 terraform-provider-aws/6.46.0 aws-sdk-go-v2/1.41.0 os/linux';
const CLI = 'aws-cli/2.31.0 md/awscrt#0.27.6 ua/2.1 os/linux';
const user = {
  type: 'IAMUser',
  principalId: 'AIDAEXAMPLE',
  arn: `arn:aws:iam::${ACCOUNT}:user/support`,
  accountId: ACCOUNT,
  userName: 'support',
};

/** The fields of a record that say who called, and how. */
export const CALLERS = {
  console: {
    userIdentity: session(
      'AWSReservedSSO_Admin_0123456789abcdef',
      'oncall@example.com',
      'aws-reserved/sso.amazonaws.com/',
    ),
    userAgent: 'Mozilla/5.0 (X11; Linux x86_64)',
    sessionCredentialFromConsole: 'true',
  },
  cli: { userIdentity: user, userAgent: CLI },
  /** An apply under a role that is not listed as a deployer. */
  apply: { userIdentity: session('platform', 'laptop'), userAgent: TERRAFORM },
  /** A controller or a script. */
  program: { userIdentity: session('controller', 'pod-1'), userAgent: 'aws-sdk-go-v2/1.41.0 os/linux' },
  disguised: { userIdentity: user, userAgent: TERRAFORM },
  deployer: { userIdentity: session('terraform-ci', 'build-17'), userAgent: CLI },
  deployerInConsole: {
    userIdentity: session('terraform-ci', 'oncall'),
    userAgent: 'AWS Internal',
    sessionCredentialFromConsole: 'true',
  },
  service: {
    userIdentity: { type: 'AWSService', invokedBy: 'autoscaling.amazonaws.com' },
    userAgent: 'autoscaling.amazonaws.com',
  },
} satisfies Record<string, JsonObject>;

export type Caller = keyof typeof CALLERS;

/** What a call leaves in CloudTrail, less who made it and when. */
export interface Logged {
  /** `service:EventName` */
  call: string;
  request: JsonObject | null;
  response?: JsonObject;
  /** Any other fields of the record. */
  more?: JsonObject;
}

/** The emulator writes no CloudTrail records, so scenarios make the real call and then one of these. */
export function recordOf(
  { call, request, response, more }: Logged,
  by: Caller = 'console',
  time = Date.now(),
  region = 'us-east-1',
): JsonObject {
  const [service, eventName = ''] = call.split(':');
  return {
    eventVersion: '1.11',
    eventTime: `${new Date(time).toISOString().slice(0, 19)}Z`,
    eventSource: `${service}.amazonaws.com`,
    eventName,
    awsRegion: service === 'iam' ? 'us-east-1' : region,
    sourceIPAddress: '198.51.100.23',
    requestParameters: request,
    responseElements: response ?? null,
    eventID: randomUUID(),
    readOnly: false,
    eventType: 'AwsApiCall',
    managementEvent: true,
    recipientAccountId: ACCOUNT,
    eventCategory: 'Management',
    ...CALLERS[by],
    ...more,
  };
}
