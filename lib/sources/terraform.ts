import { listObjects, parseS3Uri, uriOf } from '../aws/s3-objects.js';
import { fetchState, LOCK_SUFFIX, listLocation, locationHolds, lockOf, NO_STATE } from '../state/bucket.js';
import { shellWord } from '../text.js';
import type { IntentSource } from './source.js';

/** Terraform's and OpenTofu's states in S3. */
export const terraform: IntentSource = {
  scheme: 's3://',
  tool: 'Terraform',
  listAction: 's3:ListBucket',
  nothingFound: NO_STATE,
  async list({ aws }, location) {
    const { candidates, locks } = await listLocation(aws, location);
    const found = candidates.map((object) => ({
      name: uriOf(object),
      etag: object.etag,
      size: object.size,
      writtenAt: object.writtenAt,
      named: object.key === parseS3Uri(location.url).key,
      read: (options: Parameters<typeof fetchState>[2]) => fetchState(aws, object, options),
    }));
    return { found, locks };
  },
  holds(location, name) {
    const { bucket, key } = parseS3Uri(name);
    return bucket === parseS3Uri(location.url).bucket && locationHolds(location)(key);
  },
  async glance({ aws }, name) {
    const path = parseS3Uri(name);
    const objects = await listObjects(aws, path);
    return {
      isNewerThan: (etag) => objects.find(({ key }) => key === path.key)?.etag !== etag,
      lock: objects.filter(({ key }) => key === path.key + LOCK_SUFFIX).map(lockOf)[0],
    };
  },
  isFirstDeployment: () => false,
  repair: {
    command: (_, targets) => `terraform apply ${targets.map((one) => `-target=${shellWord(one)}`).join(' ')}`,
    lead: (state) =>
      `To put it back through Terraform, run this for ${state}. It leaves out whatever is under ignore_changes.`,
  },
};
