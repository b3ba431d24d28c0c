/** Calls whose IAM action is not named after them. */
const ACTIONS: Record<string, string> = {
  's3:DeleteBucketTagging': 'PutBucketTagging',
  's3:DeletePublicAccessBlock': 'PutBucketPublicAccessBlock',
  's3:GetBucketAccelerateConfiguration': 'GetAccelerateConfiguration',
  's3:GetBucketCors': 'GetBucketCORS',
  's3:GetBucketEncryption': 'GetEncryptionConfiguration',
  's3:GetBucketLifecycleConfiguration': 'GetLifecycleConfiguration',
  's3:GetBucketNotificationConfiguration': 'GetBucketNotification',
  's3:GetBucketReplication': 'GetReplicationConfiguration',
  's3:GetObjectLockConfiguration': 'GetBucketObjectLockConfiguration',
  's3:GetPublicAccessBlock': 'GetBucketPublicAccessBlock',
  's3:HeadBucket': 'ListBucket',
  's3:ListObjectsV2': 'ListBucket',
  's3:PutBucketEncryption': 'PutEncryptionConfiguration',
  's3:PutPublicAccessBlock': 'PutBucketPublicAccessBlock',
  'sqs:ChangeMessageVisibilityBatch': 'ChangeMessageVisibility',
  'sqs:SendMessageBatch': 'SendMessage',
};

/** `service` is the name that requests are signed with. */
export function iamActionOf(service: string, operation: string): string {
  return `${service === 'monitoring' ? 'cloudwatch' : service}:${ACTIONS[`${service}:${operation}`] ?? operation}`;
}
