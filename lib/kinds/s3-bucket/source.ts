import type { S3Client } from '@aws-sdk/client-s3';
import { errorName } from '../../aws/failure.js';
import { oneByOne, type Source } from '../source.js';

type Sdk = typeof import('@aws-sdk/client-s3');

/** S3 reports a setting that was never made as an error of its own, named by `unset`. */
export function bucketSource<T>(
  action: string,
  read: (sdk: Sdk, client: S3Client, Bucket: string) => Promise<T>,
  unset?: string,
): Source<T | undefined> {
  return oneByOne(
    { actions: [action], resource: 'arn:{partition}:s3:::*' },
    'NoSuchBucket',
    async (aws, bucket, region) => {
      const sdk = await import('@aws-sdk/client-s3');
      try {
        return await read(sdk, aws.client(sdk.S3Client, region), bucket);
      } catch (error) {
        if (errorName(error) === unset) return undefined;
        throw error;
      }
    },
  );
}
