import type { Event, FilterRule, NotificationConfiguration, NotificationConfigurationFilter } from '@aws-sdk/client-s3';
import { isTrue, type JsonObject, objectsOf, textOf, textsOf } from '../../json.js';
import { judged } from '../../risk.js';
import { type Concern, headline } from '../concerns.js';
import type { Setting } from '../kind.js';
import { beyond } from '../storage/listed.js';
import { configuration } from './configuration.js';
import { bucketSource } from './source.js';

interface Subscription {
  Id?: string;
  Events: Event[] | undefined;
  Filter?: NotificationConfigurationFilter;
}

function statedSubscription(block: JsonObject): Subscription {
  const FilterRules = (['prefix', 'suffix'] as const).flatMap((Name): FilterRule[] =>
    textsOf(block[`filter_${Name}`]).map((Value) => ({ Name, Value })),
  );
  return {
    Id: textOf(block.id),
    Events: textsOf(block.events) as Event[],
    Filter: FilterRules.length > 0 ? { Key: { FilterRules } } : undefined,
  };
}

/** S3 makes up an id where none is given, so it is not compared. It capitalises a filter's name. */
function memberOf(to: string | undefined, { Events, Filter }: Subscription): object {
  const filters = (Filter?.Key?.FilterRules ?? []).map(({ Name, Value }) => [Name?.toLowerCase(), Value]);
  return { to, events: Events, ...Object.fromEntries(filters) };
}

const concern: Concern = {
  judge: (label, declared, live) =>
    beyond(declared, live).length > 0
      ? judged('high', headline(label, declared, live), 'Whatever waits for these events may no longer get them.')
      : judged('medium', 'Event notification added', "More events, which hold objects' names, now leave the bucket."),
  // Cutting a notification off is the usual way to stop a function that triggers itself.
  // AWS Backup and GuardDuty turn EventBridge on for themselves, and stop without it.
  widens: (declared, live) =>
    beyond(declared, live).length > 0 || objectsOf(beyond(live, declared)).some(({ to }) => to === 'EventBridge'),
  worst: 'high',
};

export const notification: Setting = configuration<NotificationConfiguration>({
  label: 'event notification',
  type: 'aws_s3_bucket_notification',
  attributes: ['topic', 'queue', 'lambda_function', 'eventbridge'],
  stated: ({ topic, queue, lambda_function: functions, eventbridge }) => ({
    TopicConfigurations: objectsOf(topic).map((one) => ({
      ...statedSubscription(one),
      TopicArn: textOf(one.topic_arn),
    })),
    QueueConfigurations: objectsOf(queue).map((one) => ({
      ...statedSubscription(one),
      QueueArn: textOf(one.queue_arn),
    })),
    LambdaFunctionConfigurations: objectsOf(functions).map((one) => ({
      ...statedSubscription(one),
      LambdaFunctionArn: textOf(one.lambda_function_arn),
    })),
    EventBridgeConfiguration: isTrue(eventbridge) ? {} : undefined,
  }),
  source: bucketSource('s3:GetBucketNotification', (sdk, client, Bucket) =>
    client.send(new sdk.GetBucketNotificationConfigurationCommand({ Bucket })),
  ),
  members: (document) => [
    ...(document.TopicConfigurations ?? []).map((one) => memberOf(one.TopicArn, one)),
    ...(document.QueueConfigurations ?? []).map((one) => memberOf(one.QueueArn, one)),
    ...(document.LambdaFunctionConfigurations ?? []).map((one) => memberOf(one.LambdaFunctionArn, one)),
    document.EventBridgeConfiguration && { to: 'EventBridge' },
  ],
  writes: ['PutBucketNotification'],
  concern,
  restore: {
    actions: ['s3:PutBucketNotification'],
    send: (sdk, client, Bucket, NotificationConfiguration = {}) =>
      client.send(new sdk.PutBucketNotificationConfigurationCommand({ Bucket, NotificationConfiguration })),
  },
});
