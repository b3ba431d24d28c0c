import { Annotations, Aws, Duration, Names, Stack, Stage, Token } from 'aws-cdk-lib';
import { EventBus, type EventPattern, Rule } from 'aws-cdk-lib/aws-events';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { partitionOf } from '../aws/partition.js';
import { FUNCTIONS } from '../config/runtime.js';
import type { Config } from '../config/schema.js';
import { Forwarder } from './forwarder.js';
import type { Operations } from './operations.js';
import { deploymentPattern, stateChangePatterns, writePattern } from './patterns.js';

/** The rules and queues that bring writes and state changes to the functions. */
export class Intake extends Construct {
  readonly respondQueue: Queue;
  readonly indexQueue: Queue;
  readonly undelivered: Queue;

  constructor(
    scope: Construct,
    id: string,
    config: Config,
    private readonly operations: Operations,
  ) {
    super(scope, id);
    this.undelivered = operations.deadLetterQueue(
      'Undelivered',
      'EventBridge could not deliver some events to drift-responder.',
    );
    this.respondQueue = this.#workQueue(
      'Respond',
      FUNCTIONS.respond.timeout,
      'drift-responder could not handle some writes. Its logs say why.',
    );
    this.indexQueue = this.#workQueue(
      'Index',
      FUNCTIONS.index.timeout,
      'drift-responder keeps failing to index states. Its logs say why.',
    );

    operations.alarmOnFailedInvocations('WritesAlarm', this.#route('Writes', writePattern('all'), this.respondQueue));
    this.#route('Deployed', deploymentPattern(Aws.STACK_ID), this.indexQueue);
    for (const [n, pattern] of stateChangePatterns(config.states).entries())
      this.#route(`StateChanges${n}`, pattern, this.indexQueue);
    this.#hearGlobalServices(config.notify.map(({ email }) => email));
  }

  /** Lambda advises six times the function's time limit, and five receives. */
  #workQueue(id: string, timeout: number, meaning: string): Queue {
    const deadLetterQueue = { queue: this.operations.deadLetterQueue(`${id}DeadLetters`, meaning), maxReceiveCount: 5 };
    return this.operations.queue(`${id}Queue`, {
      visibilityTimeout: Duration.millis(6 * timeout),
      retentionPeriod: Duration.days(4),
      deadLetterQueue,
    });
  }

  /** Gives the rule's name. */
  #route(id: string, eventPattern: EventPattern, queue: Queue, eventBus?: EventBus): string {
    // On a custom bus CloudFormation's name for a rule is `BUS|RULE`, which neither metrics nor records use.
    const ruleName = eventBus && `${Names.uniqueResourceName(this, { maxLength: 40 })}-${id}`;
    // CDK's own SQS target lets any account's rules send to an encrypted queue, which would let them forge records.
    const target = { arn: queue.queueArn, deadLetterConfig: { arn: this.undelivered.queueArn } };
    const rule = new Rule(this, id, { ruleName, eventBus, eventPattern, targets: [{ bind: () => target }] });
    for (const receiver of [queue, this.undelivered]) {
      const fromRule = {
        principals: [new ServicePrincipal('events.amazonaws.com')],
        conditions: { ArnEquals: { 'aws:SourceArn': rule.ruleArn } },
      };
      receiver.addToResourcePolicy(
        new PolicyStatement({ ...fromRule, actions: ['sqs:SendMessage'], resources: [receiver.queueArn] }),
      );
    }
    this.operations.names.push(ruleName ?? rule.ruleName);
    return ruleName ?? rule.ruleName;
  }

  #hearGlobalServices(emails: string[]): void {
    const stack = Stack.of(this);
    const region = Token.isUnresolved(stack.region) ? process.env.CDK_DEFAULT_REGION : stack.region;
    if (region === undefined) {
      const warning =
        "The stack has no region, so IAM's writes are heard only if it is deployed to us-east-1. Set the stack's env.";
      Annotations.of(this).addWarningV2('drift-responder:unknownRegion', warning);
      return;
    }
    const { homeRegion } = partitionOf(region);
    if (region === homeRegion) return;
    // A bus of its own, so that the account's other rules do not see these events twice.
    const busName = Names.uniqueResourceName(this, { maxLength: 60 });
    const hub = new EventBus(this, 'Hub', { eventBusName: busName });
    this.operations.names.push(busName);
    this.operations.alarmOnFailedInvocations(
      'ForwardedWritesAlarm',
      this.#route('ForwardedWrites', writePattern('all'), this.respondQueue, hub),
      busName,
    );

    const top = stack.nestedStackParent ?? stack;
    const forwarder = new Forwarder(Stage.of(top) ?? top, `${top.node.id}Global`, {
      // With the region in it, since each region's responder needs its own.
      stackName: `${top.stackName}-global-${region}`,
      account: Token.isUnresolved(stack.account) ? undefined : stack.account,
      region: homeRegion,
      hub: { region, busName },
      emails,
    });
    forwarder.addStackDependency(top);
  }
}
