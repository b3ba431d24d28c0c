import { byHand, DELETED, onStream, openTo, queueArn, sns, sqs } from './messaging-world.js';

const queue = (address, Attributes) => (world) =>
  sqs(world).setQueueAttributes({ QueueUrl: world.ids[address], Attributes });
const topic = (address, AttributeName, AttributeValue) => (world) =>
  sns(world).setTopicAttributes({ TopicArn: world.ids[address], AttributeName, AttributeValue });
const subscription = (address, AttributeName, AttributeValue) => (world) =>
  sns(world).setSubscriptionAttributes({ SubscriptionArn: world.ids[address], AttributeName, AttributeValue });
const on = (make, address, verdict, ...change) => [`${address} ${verdict}`, make(address, ...change)];
const redrive = (name, maxReceiveCount) => JSON.stringify({ deadLetterTargetArn: queueArn(name), maxReceiveCount });

const FULL = 'aws_sqs_queue.full';
const SUBSCRIPTION = 'aws_sns_topic_subscription.full';

export const queueCases = [
  on(queue, 'aws_sqs_queue.min', 'policy critical', { Policy: openTo('*', 'sqs:*') }),
  on(queue, 'aws_sqs_queue_policy.full', 'policy high', { Policy: '' }),
  [
    'aws_sqs_queue_policy.full policy high',
    (world) =>
      sqs(world).addPermission({
        QueueUrl: world.ids['aws_sqs_queue_policy.full'],
        Label: 'Partner',
        AWSAccountIds: ['444455556666'],
        Actions: ['ReceiveMessage'],
      }),
  ],
  on(queue, FULL, 'redrive_policy medium', { RedrivePolicy: '' }),
  on(queue, 'aws_sqs_queue.min', 'redrive_policy medium', { RedrivePolicy: redrive('dead', 3) }),
  on(queue, 'aws_sqs_queue_redrive_policy.full', 'redrive_policy medium', { RedrivePolicy: redrive('min', 10) }),
  ['', queue('aws_sqs_queue_redrive_policy.min', { RedrivePolicy: redrive('dead', '1') })],
  on(queue, FULL, 'kms_master_key_id high', { KmsMasterKeyId: '' }),
  on(queue, 'aws_sqs_queue.min', 'kms_master_key_id low', { KmsMasterKeyId: 'alias/aws/sqs' }),
  on(queue, FULL, 'message_retention_seconds medium', { MessageRetentionPeriod: '60' }),
  on(queue, FULL, 'visibility_timeout_seconds medium', { VisibilityTimeout: '0' }),
  on(queue, 'aws_sqs_queue.min', 'delay_seconds medium', { DelaySeconds: '900' }),
  on(queue, FULL, 'receive_wait_time_seconds low', { ReceiveMessageWaitTimeSeconds: '0' }),
  on(queue, FULL, 'max_message_size medium', { MaximumMessageSize: '1024' }),
  [
    'aws_sqs_queue.shared["min"] existence high',
    (world) => sqs(world).deleteQueue({ QueueUrl: world.ids['aws_sqs_queue_policy.min'] }),
    DELETED,
  ],

  on(topic, 'aws_sns_topic.min', 'policy critical', 'Policy', openTo({ AWS: '*' }, 'sns:Subscribe')),
  on(topic, 'aws_sns_topic_policy.min', 'policy high', 'Policy', openTo({ AWS: '444455556666' }, 'sns:Publish')),
  on(topic, 'aws_sns_topic.full', 'kms_master_key_id high', 'KmsMasterKeyId', ''),
  on(topic, 'aws_sns_topic.full', 'display_name low', 'DisplayName', 'Other'),
  on(subscription, SUBSCRIPTION, 'filter_policy medium', 'FilterPolicy', '{"order":{"status":["new"]}}'),
  on(subscription, SUBSCRIPTION, 'raw_message_delivery medium', 'RawMessageDelivery', 'false'),
  on(subscription, SUBSCRIPTION, 'redrive_policy medium', 'RedrivePolicy', redrive('min')),
  ['', subscription(SUBSCRIPTION, 'FilterPolicy', '{ "order": { "status": [ "paid", "new" ] } }')],
  [
    '',
    (world) =>
      sns(world).subscribe({ TopicArn: world.ids['aws_sns_topic.min'], Protocol: 'sqs', Endpoint: queueArn('dead') }),
  ],
  [
    'aws_sns_topic_subscription.min existence high',
    (world) => sns(world).unsubscribe({ SubscriptionArn: world.ids['aws_sns_topic_subscription.min'] }),
    DELETED,
  ],
  [
    'aws_sns_topic.shared["min"] existence high',
    (world) => sns(world).deleteTopic({ TopicArn: world.ids['aws_sns_topic_policy.min'] }),
    DELETED,
  ],

  [
    'aws_kinesis_stream.full retention_period medium',
    (world) => onStream(world, 'decreaseStreamRetentionPeriod', { StreamName: 'full', RetentionPeriodHours: 24 }),
  ],
  [
    'aws_kinesis_stream.min retention_period low',
    (world) =>
      onStream(world, 'increaseStreamRetentionPeriod', {
        StreamARN: world.ids['aws_kinesis_stream.min'],
        RetentionPeriodHours: 72,
      }),
    {
      refused: 'not-revertible',
      undo: (world) =>
        onStream(world, 'decreaseStreamRetentionPeriod', { StreamName: 'min', RetentionPeriodHours: 24 }),
    },
  ],
  byHand(
    'aws_kinesis_stream.full kms_key_id high',
    (world, call) => onStream(world, call, { StreamName: 'full', EncryptionType: 'KMS', KeyId: 'alias/aws/kinesis' }),
    'stopStreamEncryption',
    'startStreamEncryption',
  ),
  byHand(
    'aws_kinesis_stream.full stream_mode_details medium',
    (world, StreamMode) =>
      onStream(world, 'updateStreamMode', {
        StreamARN: world.ids['aws_kinesis_stream.full'],
        StreamModeDetails: { StreamMode },
      }),
    'ON_DEMAND',
    'PROVISIONED',
  ),
  byHand(
    'aws_kinesis_stream.full shard_count medium',
    (world, TargetShardCount) =>
      onStream(world, 'updateShardCount', { StreamName: 'full', TargetShardCount, ScalingType: 'UNIFORM_SCALING' }),
    1,
    2,
  ),
  ['aws_kinesis_stream.min existence high', (world) => onStream(world, 'deleteStream', { StreamName: 'min' }), DELETED],
];
