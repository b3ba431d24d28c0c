import type { EC2, Filter } from '@aws-sdk/client-ec2';
import { awsCode } from '../../aws/failure.js';
import { byId, ec2, pagedBy } from '../api.js';
import { batched, type Grant, type Source } from '../source.js';

export const FILTER_LIMIT = 200;

/** EC2's Describe calls cannot be limited to resources. */
export function describing(call: string): Grant {
  return { actions: [`ec2:${call}`], resource: '*' };
}

export const allPages = pagedBy('NextToken');

interface Listed<Page, T> {
  call: string;
  /** It leaves out what has been deleted and is still described. */
  listOf(page: Page): T[] | undefined;
  idOf(resource: T): string | undefined;
}

/** Reads with a filter, which passes over unknown ids. */
export function filtered<Page extends { NextToken?: string }, T>(
  filter: string,
  read: (client: EC2, Filters: Filter[], NextToken: string | undefined) => Promise<Page>,
  { call, listOf, idOf }: Listed<Page, T>,
): Source<T> {
  return batched(describing(call), FILTER_LIMIT, async (aws, ids, region) => {
    const client = await ec2({ aws, region });
    return byId(await allPages((token) => read(client, [{ Name: filter, Values: ids }], token), listOf), idOf);
  });
}

/** Reads by id. One unknown id fails such a call, so a batch that has one is halved until it stands alone. */
export function named<Page extends { NextToken?: string }, T>(
  read: (client: EC2, ids: string[], NextToken: string | undefined) => Promise<Page>,
  { call, listOf, idOf }: Listed<Page, T>,
): Source<T> {
  const existing = async (client: EC2, ids: string[]): Promise<T[]> => {
    try {
      return await allPages((token) => read(client, ids, token), listOf);
    } catch (error) {
      if (!/^Invalid\w+\.NotFound$/.test(awsCode(error))) throw error;
      if (ids.length === 1) return [];
      const half = Math.ceil(ids.length / 2);
      return [...(await existing(client, ids.slice(0, half))), ...(await existing(client, ids.slice(half)))];
    }
  };
  return batched(describing(call), FILTER_LIMIT, async (aws, ids, region) =>
    byId(await existing(await ec2({ aws, region }), ids), idOf),
  );
}
