import type { S3Client } from '@aws-sdk/client-s3';
import { errorName } from '../../aws/failure.js';
import type { Target } from '../restore.js';
import { type Grant, oneByOne, type Source } from '../source.js';

type BucketCall<T> = (sdk: typeof import('@aws-sdk/client-s3'), client: S3Client, Bucket: string) => Promise<T>;

const BUCKET_ARN = 'arn:{partition}:s3:::*';

export function onBuckets(...actions: string[]): Grant[] {
  return [{ actions, resource: BUCKET_ARN }];
}

export async function withBucket<T>({ aws, id, region }: Target, call: BucketCall<T>): Promise<T> {
  const sdk = await import('@aws-sdk/client-s3');
  return call(sdk, aws.client(sdk.S3Client, region), id);
}

/** S3 reports a setting that was never made as an error of its own, named by `unset`. */
export function bucketSource<T>(action: string, read: BucketCall<T>, unset?: string): Source<T | undefined> {
  return oneByOne({ actions: [action], resource: BUCKET_ARN }, 'NoSuchBucket', async (aws, id, region) => {
    try {
      return await withBucket({ aws, id, region }, read);
    } catch (error) {
      if (errorName(error) === unset) return undefined;
      throw error;
    }
  });
}
