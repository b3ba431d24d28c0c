import type { AliasListEntry } from '@aws-sdk/client-kms';
import { textsOf } from '../../json.js';
import { arnOf, byId } from '../api.js';
import { access } from '../concerns.js';
import { main } from '../declare.js';
import type { Kind } from '../kind.js';
import { plainSettings } from '../plain.js';
import { batched } from '../source.js';
import { keyNameOf, kms, onKeys } from './kms-key.js';

/** One listing answers for any number of aliases. */
const BATCH = 10_000;

const aliases = batched<AliasListEntry>(
  { actions: ['kms:ListAliases'], resource: '*' },
  BATCH,
  async (aws, _, region) => {
    const client = await kms({ aws, region });
    const all: AliasListEntry[] = [];
    let Marker: string | undefined;
    do {
      const page = await client.listAliases({ Limit: 100, Marker });
      all.push(...(page.Aliases ?? []));
      Marker = page.Truncated ? page.NextMarker : undefined;
    } while (Marker);
    return byId(all, ({ AliasName }) => AliasName);
  },
);

const setting = plainSettings('aws_kms_alias', aliases, {
  event: 'UpdateAlias',
  // The call is authorised against the alias and both keys.
  grants: [{ actions: ['kms:UpdateAlias'], resource: arnOf('kms', 'alias/*') }, onKeys('UpdateAlias')],
  send: async (target, TargetKeyId: string) => (await kms(target)).updateAlias({ AliasName: target.id, TargetKeyId }),
});

export const kmsAlias: Kind = {
  name: 'kms-alias',
  label: 'KMS alias',
  service: 'kms',
  regional: true,
  entries: { aws_kms_alias: main('name') },
  targets: ({ request }) => textsOf(request.aliasName),
  creates: ['CreateAlias'],
  deletes: ['DeleteAlias'],
  settings: {
    target_key_id: setting({
      label: 'target key',
      attribute: 'target_key_id',
      stated: keyNameOf,
      live: ({ TargetKeyId }) => TargetKeyId,
      writes: ['UpdateAlias'],
      concern: access('high', 'Whatever uses the alias now encrypts with another key, under another policy.'),
      put: String,
    }),
  },
  consolePath: (_, region) => `kms/home?region=${region}#/kms/keys`,
};
