import type { Kind } from '../kind.js';
import { cloudtrailTrail } from './cloudtrail.js';
import { eventArchive } from './event-archive.js';
import { eventBus } from './event-bus.js';
import { eventRule } from './event-rule.js';
import { guarddutyDetector } from './guardduty-detector.js';
import { kinesisStream } from './kinesis-stream.js';
import { logGroup } from './log-group.js';
import { logResourcePolicy } from './log-resource-policy.js';
import { metricAlarm } from './metric-alarm.js';
import { schedulerSchedule } from './scheduler-schedule.js';
import { snsSubscription } from './sns-subscription.js';
import { snsTopic } from './sns-topic.js';
import { sqsQueue } from './sqs-queue.js';

export const messaging: Kind[] = [
  sqsQueue,
  snsTopic,
  snsSubscription,
  eventBus,
  eventRule,
  eventArchive,
  schedulerSchedule,
  kinesisStream,
  logGroup,
  logResourcePolicy,
  metricAlarm,
  cloudtrailTrail,
  guarddutyDetector,
];
