import type { Scope } from '@aws-sdk/client-wafv2';
import { parseArn } from '../../aws/arn.js';
import { textsOf } from '../../json.js';
import { field, textsAt } from '../../trail/fields.js';
import type { TrailRecord } from '../../trail/record.js';
import { api } from '../api.js';

export const waf = api(async () => (await import('@aws-sdk/client-wafv2')).WAFV2);
export const WAF_MISSING = 'WAFNonexistentItemException';

/** In any region, since what belongs to CloudFront is in us-east-1 wherever the responder is. */
export function wafArn(resource: string): string {
  return `arn:{partition}:wafv2:*:{account}:${resource}`;
}

/** Calls take a scope, a name and an id, which are all in the ARN. */
export function keysOf(arn: string): { Scope: Scope; Name: string; Id: string } {
  const [scope, , Name = '', Id = ''] = parseArn(arn)?.resource.split('/') ?? [];
  return { Scope: scope === 'global' ? 'CLOUDFRONT' : 'REGIONAL', Name, Id };
}

/** A name is unique only within its scope, so it is not used. */
export function wafTargets({ request, response }: TrailRecord): string[] {
  return [...textsOf(field(request, 'id')), ...textsAt(response.summary, 'id')];
}

/** CloudTrail writes `resourceArn` for some calls and `resourceARN` for others. */
export function resourceArns({ request }: TrailRecord): string[] {
  return [...textsAt(request, 'resourceArn'), ...textsAt(request, 'resourceARN')];
}
