import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { parseArn } from '../aws/arn.js';
import type { Aws } from '../aws/clients.js';
import { calling } from '../aws/failure.js';
import { parseS3Uri } from '../aws/s3-objects.js';
import type { StateLocation } from '../config/schema.js';
import { locationHolds } from '../state/bucket.js';

/** Whether a backend's lock table holds a lock on a watched state. It is scanned, since a first apply has no state yet. */
export function holdsLock(aws: Aws, table: string, locations: readonly StateLocation[]): Promise<boolean> {
  const isWatched = (id: string): boolean =>
    locations.some((location) => {
      const prefix = `${parseS3Uri(location.url).bucket}/`;
      return id.startsWith(prefix) && locationHolds(location)(id.slice(prefix.length));
    });
  return calling('dynamodb:Scan', async () => {
    const pages = paginateScan(
      { client: aws.client(DynamoDBClient, parseArn(table)?.region) },
      // The permanent `-md5` items have a digest in place of `Info`.
      {
        TableName: table,
        ConsistentRead: true,
        FilterExpression: 'attribute_exists(Info)',
        ProjectionExpression: 'LockID',
      },
    );
    for await (const { Items = [] } of pages) {
      if (Items.some(({ LockID }) => isWatched(LockID?.S ?? ''))) return true;
    }
    return false;
  });
}
