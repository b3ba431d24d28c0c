import { textOf, textsOf } from '../../json.js';
import { arnOf } from '../api.js';
import { access, cosmetic } from '../concerns.js';
import { main } from '../declare.js';
import type { Kind } from '../kind.js';
import { plainSettings } from '../plain.js';
import { readNow, type Target } from '../restore.js';
import { GONE, oneByOne, type Source } from '../source.js';
import { elasticache, notFound, rds } from './common.js';

interface SubnetGroup {
  subnets: string[];
  description?: string;
}

interface SubnetGroupCalls {
  service: string;
  event: string;
  descriptionParameter: string;
  source: Source<SubnetGroup>;
  modify(target: Target, group: SubnetGroup): Promise<unknown>;
}

function idsOf(subnets: { SubnetIdentifier?: string }[] = []): string[] {
  return subnets.flatMap(({ SubnetIdentifier }) => SubnetIdentifier ?? []);
}

function settingsOf(type: string, calls: SubnetGroupCalls): Kind['settings'] {
  const { service, event, descriptionParameter, source, modify } = calls;
  const setting = plainSettings<SubnetGroup, Partial<SubnetGroup>>(type, source, {
    event,
    grants: [{ actions: [`${service}:${event}`], resource: source.resource }],
    // The call takes the whole group.
    send: async (target, patch) => modify(target, { ...(await readNow(source, target)), ...patch }),
  });
  return {
    subnet_ids: setting({
      label: 'subnet list',
      attribute: 'subnet_ids',
      live: ({ subnets }) => subnets,
      parameter: 'subnetIds',
      concern: access('medium', 'New and failed-over nodes may be placed in other subnets, with other routes.'),
      put: (ids) => ({ subnets: textsOf(ids) }),
    }),
    // A space stands for none, since an empty description leaves the old one in place.
    description: setting({
      label: 'description',
      attribute: 'description',
      stated: (text) => textOf(text)?.trim() ?? null,
      live: ({ description }) => description?.trim(),
      parameter: descriptionParameter,
      concern: cosmetic,
      put: (text) => ({ description: String(text ?? ' ') }),
    }),
  };
}

export const dbSubnetGroup: Kind = {
  name: 'db-subnet-group',
  label: 'RDS subnet group',
  service: 'rds',
  regional: true,
  caseless: true,
  entries: { aws_db_subnet_group: main('name') },
  targets: ({ request }) => textsOf(request.dBSubnetGroupName),
  incidental: ['dBSubnetGroupName'],
  creates: ['CreateDBSubnetGroup'],
  deletes: ['DeleteDBSubnetGroup'],
  settings: settingsOf('aws_db_subnet_group', {
    service: 'rds',
    event: 'ModifyDBSubnetGroup',
    descriptionParameter: 'dBSubnetGroupDescription',
    source: oneByOne<SubnetGroup>(
      { actions: ['rds:DescribeDBSubnetGroups'], resource: arnOf('rds', 'subgrp:*') },
      notFound('DBSubnetGroup'),
      async (aws, DBSubnetGroupName, region) => {
        const answer = await (await rds({ aws, region })).describeDBSubnetGroups({ DBSubnetGroupName });
        const [group] = answer.DBSubnetGroups ?? [];
        return group ? { subnets: idsOf(group.Subnets), description: group.DBSubnetGroupDescription } : GONE;
      },
    ),
    modify: async (target, { subnets, description }) =>
      (await rds(target)).modifyDBSubnetGroup({
        DBSubnetGroupName: target.id,
        SubnetIds: subnets,
        DBSubnetGroupDescription: description,
      }),
  }),
  consolePath: (id, region) => `rds/home?region=${region}#db-subnet-group:id=${encodeURIComponent(id)}`,
};

export const cacheSubnetGroup: Kind = {
  name: 'cache-subnet-group',
  label: 'ElastiCache subnet group',
  service: 'elasticache',
  regional: true,
  caseless: true,
  entries: { aws_elasticache_subnet_group: main('name') },
  targets: ({ request }) => textsOf(request.cacheSubnetGroupName),
  incidental: ['cacheSubnetGroupName'],
  creates: ['CreateCacheSubnetGroup'],
  deletes: ['DeleteCacheSubnetGroup'],
  settings: settingsOf('aws_elasticache_subnet_group', {
    service: 'elasticache',
    event: 'ModifyCacheSubnetGroup',
    descriptionParameter: 'cacheSubnetGroupDescription',
    source: oneByOne<SubnetGroup>(
      { actions: ['elasticache:DescribeCacheSubnetGroups'], resource: arnOf('elasticache', 'subnetgroup:*') },
      notFound('CacheSubnetGroup'),
      async (aws, CacheSubnetGroupName, region) => {
        const answer = await (await elasticache({ aws, region })).describeCacheSubnetGroups({ CacheSubnetGroupName });
        const [group] = answer.CacheSubnetGroups ?? [];
        return group ? { subnets: idsOf(group.Subnets), description: group.CacheSubnetGroupDescription } : GONE;
      },
    ),
    modify: async (target, { subnets, description }) =>
      (await elasticache(target)).modifyCacheSubnetGroup({
        CacheSubnetGroupName: target.id,
        SubnetIds: subnets,
        CacheSubnetGroupDescription: description,
      }),
  }),
  consolePath: (id, region) => `elasticache/home?region=${region}#/subnet-groups/${encodeURIComponent(id)}`,
};
