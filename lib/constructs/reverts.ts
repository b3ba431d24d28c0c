import { Aws } from 'aws-cdk-lib';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Subscription, SubscriptionProtocol, type Topic } from 'aws-cdk-lib/aws-sns';
import type { Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { FUNCTIONS } from '../config/runtime.js';
import { type Operations, USE_KEY } from './operations.js';

/** The way in to the revert function: requests come through the topic, and approvals straight to the queue. */
export class Reverts extends Construct {
  readonly topic: Topic;
  readonly queue: Queue;

  constructor(scope: Construct, id: string, operations: Operations, undelivered: Queue) {
    super(scope, id);
    this.topic = operations.topic('Reverts', 'drift-responder reverts');
    this.queue = operations.workQueue(
      'Revert',
      FUNCTIONS.revert.timeout,
      'drift-responder could not handle some reverts or approvals. Its logs say why.',
    );
    // CDK's own SQS subscription names the topic in the key's policy, and the topic names the key.
    const principals = [new ServicePrincipal('sns.amazonaws.com')];
    const ownAccount = { StringEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID } };
    operations.key.addToResourcePolicy(
      new PolicyStatement({ principals, actions: USE_KEY, resources: ['*'], conditions: ownAccount }),
    );
    const subscription = new Subscription(this, 'Subscription', {
      topic: this.topic,
      protocol: SubscriptionProtocol.SQS,
      endpoint: this.queue.queueArn,
      deadLetterQueue: undelivered,
    });
    const conditions = { ArnEquals: { 'aws:SourceArn': this.topic.topicArn } };
    const { policyDependable } = this.queue.addToResourcePolicy(
      new PolicyStatement({ principals, actions: ['sqs:SendMessage'], resources: [this.queue.queueArn], conditions }),
    );
    if (policyDependable) subscription.node.addDependency(policyDependable);
  }
}
