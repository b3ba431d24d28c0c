import type { PublicAccessBlockConfiguration } from '@aws-sdk/client-s3';
import { isTrue } from '../json.js';
import { flag } from './declare.js';
import type { Declaration, Item } from './kind.js';
import { atOnce, type Restore, type Target } from './restore.js';
import type { Grant } from './source.js';

/** A bucket's public access block and an account's have the same four switches. */
const BLOCKS = [
  ['block_public_acls', 'BlockPublicAcls'],
  ['block_public_policy', 'BlockPublicPolicy'],
  ['ignore_public_acls', 'IgnorePublicAcls'],
  ['restrict_public_buckets', 'RestrictPublicBuckets'],
] as const;

export const statedBlocks: Declaration = {
  attributes: BLOCKS.map(([name]) => name),
  items: (block) => BLOCKS.map(([name, field]) => flag(field, isTrue(block[name]))),
};

export function liveBlocks(live?: { PublicAccessBlockConfiguration?: PublicAccessBlockConfiguration }): Item[] {
  return BLOCKS.map(([, field]) => flag(field, live?.PublicAccessBlockConfiguration?.[field] === true));
}

export function restoreBlocks(
  grants: Grant[],
  put: (target: Target, blocks: PublicAccessBlockConfiguration) => Promise<unknown>,
): Restore {
  return atOnce(
    grants,
    (target, after) => put(target, Object.fromEntries(after.map(({ key, value }) => [key, value === true]))),
    {
      widens: ({ expected }) => expected?.value === false,
    },
  );
}
