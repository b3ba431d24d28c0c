import type { Aws } from '../aws/clients.js';

export type Api<Client> = (at: { aws: Aws; region?: string }) => Promise<Client>;

/** A service's client, with a method for each call. Its package is loaded only when it is first used. */
export function api<Client>(load: () => Promise<new (config: object) => Client>): Api<Client> {
  return async ({ aws, region }) => aws.client(await load(), region);
}

export const ec2 = api(async () => (await import('@aws-sdk/client-ec2')).EC2);
export const iam = api(async () => (await import('@aws-sdk/client-iam')).IAM);

/** Everything that a paginator yields. */
export async function everyPage<Page, T>(
  pages: AsyncIterable<Page>,
  listOf: (page: Page) => T[] | undefined,
): Promise<T[]> {
  const all: T[] = [];
  for await (const page of pages) all.push(...(listOf(page) ?? []));
  return all;
}

type AllPages<Token extends string> = <Page extends { [name in Token]?: string }, T>(
  read: (token: string | undefined) => Promise<Page>,
  listOf: (page: Page) => T[] | undefined,
) => Promise<T[]>;

/** Reads every page of a call whose answer names the next page in this field. */
export function pagedBy<Token extends string>(field: Token): AllPages<Token> {
  return async <Page extends { [name in Token]?: string }, T>(
    read: (token: string | undefined) => Promise<Page>,
    listOf: (page: Page) => T[] | undefined,
  ): Promise<T[]> => {
    const all: T[] = [];
    let token: string | undefined;
    do {
      const page = await read(token);
      all.push(...(listOf(page) ?? []));
      token = page[field];
    } while (token);
    return all;
  };
}

export function byId<T>(values: readonly T[], idOf: (value: T) => string | undefined): Map<string, T> {
  return new Map(values.map((value) => [idOf(value) ?? '', value]));
}

/** The pattern for a sort of resource in the responder's own account and region. */
export function arnOf(service: string, resource: string): string {
  return `arn:{partition}:${service}:{region}:{account}:${resource}`;
}
