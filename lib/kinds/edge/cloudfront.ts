import { textsOf } from '../../json.js';
import { field } from '../../trail/fields.js';
import type { TrailRecord } from '../../trail/record.js';
import { api } from '../api.js';
import { blockOf } from './shared.js';

export const cloudFront = api(async () => (await import('@aws-sdk/client-cloudfront')).CloudFront);

export function cloudFrontArn(sort: string): string {
  return `arn:{partition}:cloudfront::{account}:${sort}/*`;
}

/** Only the outermost `id` is the resource's own: origins have them too. */
export function ownId(created: string): (record: TrailRecord) => string[] {
  return ({ request, response }) => textsOf(field(request, 'id') ?? blockOf(field(response, created))?.id);
}
