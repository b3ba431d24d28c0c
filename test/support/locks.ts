import { CreateTableCommand, DeleteItemCommand, DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { DeleteObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { STATE_BUCKET } from '../../lab/sketch.js';

export function createLockTable(aws, TableName, more = { BillingMode: 'PAY_PER_REQUEST' }) {
  return aws.client(DynamoDBClient).send(
    new CreateTableCommand({
      TableName,
      KeySchema: [{ AttributeName: 'LockID', KeyType: 'HASH' }],
      AttributeDefinitions: [{ AttributeName: 'LockID', AttributeType: 'S' }],
      ...more,
    }),
  );
}

/** Locks the state at this key, by file or in a table, and gives the way to unlock it. */
export async function takeLock(aws, key, TableName) {
  const info = JSON.stringify({ ID: crypto.randomUUID(), Operation: 'OperationTypeApply', Created: new Date() });
  if (TableName) {
    const Key = { LockID: { S: `${STATE_BUCKET}/${key}` } };
    await aws.client(DynamoDBClient).send(new PutItemCommand({ TableName, Item: { ...Key, Info: { S: info } } }));
    return () => aws.client(DynamoDBClient).send(new DeleteItemCommand({ TableName, Key }));
  }
  const file = { Bucket: STATE_BUCKET, Key: `${key}.tflock` };
  await aws.client(S3Client).send(new PutObjectCommand({ ...file, Body: info }));
  return () => aws.client(S3Client).send(new DeleteObjectCommand(file));
}
