import type { Aws } from '../aws/clients.js';
import { DriftError } from '../errors.js';
import type { Alert, Sendable } from './alert.js';
import { DETAIL_TYPES, EVENT_SOURCE, eventDetail } from './event.js';
import { renderText } from './text.js';

export const CHANNELS = ['topic', 'bus'] as const;
export type Channel = (typeof CHANNELS)[number];

export type Publish = (alert: Sendable, channel: Channel) => Promise<void>;

async function toTopic(aws: Aws, TopicArn: string, alert: Sendable): Promise<void> {
  const { SNSClient, PublishCommand } = await import('@aws-sdk/client-sns');
  const { subject, body } = renderText(alert);
  const MessageAttributes = {
    risk: { DataType: 'String', StringValue: alert.risk },
    type: { DataType: 'String', StringValue: alert.type === 'group' ? alert.of : alert.type },
  };
  await aws
    .client(SNSClient)
    .send(new PublishCommand({ TopicArn, Subject: subject, Message: body, MessageAttributes }));
}

async function toBus(aws: Aws, alert: Alert): Promise<void> {
  const { EventBridgeClient, PutEventsCommand } = await import('@aws-sdk/client-eventbridge');
  const entry = { Source: EVENT_SOURCE, DetailType: DETAIL_TYPES[alert.type], Detail: eventDetail(alert) };
  const { Entries = [] } = await aws.client(EventBridgeClient).send(new PutEventsCommand({ Entries: [entry] }));
  // PutEvents answers 200 even when it takes nothing.
  if (Entries[0]?.ErrorCode) throw new DriftError('aws', `EventBridge refused the event: ${Entries[0].ErrorCode}`);
}

export function publisher(aws: Aws, topicArn: string): Publish {
  return async (alert, channel) => {
    if (channel === 'topic') await toTopic(aws, topicArn, alert);
    else if (alert.type !== 'group') await toBus(aws, alert);
  };
}
