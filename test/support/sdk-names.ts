/** `[IAM action, CloudTrail event]`, for calls where either is not named after the call. */
const RENAMED = {
  's3:GetPublicAccessBlock': ['GetBucketPublicAccessBlock'],
  's3:PutPublicAccessBlock': ['PutBucketPublicAccessBlock', 'PutBucketPublicAccessBlock'],
  's3:DeletePublicAccessBlock': ['PutBucketPublicAccessBlock', 'DeleteBucketPublicAccessBlock'],
  's3:GetBucketEncryption': ['GetEncryptionConfiguration'],
  's3:PutBucketEncryption': ['PutEncryptionConfiguration'],
  's3:DeleteBucketTagging': ['PutBucketTagging'],
};

export function actionOf({ service, operation }, more = {}) {
  return `${service === 'monitoring' ? 'cloudwatch' : service}:${{ ...RENAMED, ...more }[`${service}:${operation}`]?.[0] ?? operation}`;
}

function lowerCased(value) {
  if (Array.isArray(value)) return value.map(lowerCased);
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [key[0].toLowerCase() + key.slice(1), lowerCased(inner)]),
  );
}

/** Roughly what CloudTrail logs for a call: its parameters, with the first letter of each name in lower case. */
export function loggedFor({ service, operation, input }, more = {}) {
  const { bucket, resources, ...request } = lowerCased(input);
  const resourcesSet = service === 'ec2' && resources && { items: resources.map((resourceId) => ({ resourceId })) };
  return {
    call: `${service}:${{ ...RENAMED, ...more }[`${service}:${operation}`]?.[1] ?? operation}`,
    request: JSON.parse(
      JSON.stringify({ ...request, bucketName: bucket, ...(resourcesSet ? { resourcesSet } : { resources }) }),
    ),
  };
}
