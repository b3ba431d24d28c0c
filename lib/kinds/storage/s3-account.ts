import { textsOf } from '../../json.js';
import { judged } from '../../risk.js';
import { api } from '../api.js';
import { main, replaces } from '../declare.js';
import type { Kind } from '../kind.js';
import { liveBlocks, restoreBlocks, statedBlocks } from '../public-access.js';
import { from, oneByOne } from '../source.js';
import { regionWide } from './regional.js';
import { unlessUnset } from './unset.js';

const s3Control = api(async () => (await import('@aws-sdk/client-s3-control')).S3Control);

const blocks = oneByOne(regionWide('s3:GetAccountPublicAccessBlock'), [], async (aws, AccountId, region) =>
  unlessUnset(
    (await s3Control({ aws, region })).getPublicAccessBlock({ AccountId }),
    'NoSuchPublicAccessBlockConfiguration',
  ),
);

/** Its id is the account's. S3 checks that against the caller, so one account's state is never held against another. */
export const s3Account: Kind = {
  name: 's3-account',
  label: 'S3 account settings',
  service: 's3',
  regional: false,
  entries: { aws_s3_account_public_access_block: main('account_id') },
  targets: ({ write }) => textsOf(write.account),
  creates: [],
  deletes: [],
  settings: {
    public_access_block: {
      label: 'public access block',
      parts: 'whole',
      declared: {
        aws_s3_account_public_access_block: statedBlocks,
      },
      live: from(blocks, liveBlocks),
      writes: { PutAccountPublicAccessBlock: replaces, DeleteAccountPublicAccessBlock: replaces },
      judge: ({ actual }) =>
        actual?.value === true
          ? judged(
              'low',
              "Account's public access block tightened",
              'Nothing is more exposed, though buckets that are meant to be public may not be.',
            )
          : judged(
              'critical',
              "Account's public access block turned off",
              'Every bucket in the account that has no block of its own can be public, and some may be already.',
            ),
      secretRisk: 'critical',
      restore: restoreBlocks(
        [regionWide('s3:PutAccountPublicAccessBlock')],
        async (target, PublicAccessBlockConfiguration) =>
          (await s3Control(target)).putPublicAccessBlock({ AccountId: target.id, PublicAccessBlockConfiguration }),
      ),
    },
  },
  consolePath: () => 's3/settings',
};
