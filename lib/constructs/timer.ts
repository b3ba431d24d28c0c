import { Duration } from 'aws-cdk-lib';
import { ComparisonOperator, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import type { Construct } from 'constructs';
import type { Worker } from './worker.js';
import type { WorkersProps } from './workers.js';

/** The schedule, and the alarms for when work stops moving. */
export function keepTime(
  scope: Construct,
  tick: Worker,
  index: Worker,
  { operations, intake, syncs }: WorkersProps,
): void {
  const everyMinute = new Rule(scope, 'EveryMinute', {
    ruleName: `${operations.prefix}-EveryMinute`,
    schedule: Schedule.rate(Duration.minutes(1)),
    targets: [new LambdaFunction(tick.function, { retryAttempts: 0 })],
  });
  // If the schedule, the tick or the index function stops, so does this metric.
  const silence = operations.alarm(
    'SilenceAlarm',
    syncs,
    'drift-responder is not looking at the states. Right after the first deployment, this clears by itself within minutes.',
    {
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      threshold: 1,
      evaluationPeriods: 6,
      treatMissingData: TreatMissingData.BREACHING,
    },
  );
  silence.node.addDependency(everyMinute, index);
  operations.alarm(
    'TickAlarm',
    tick.function.metricErrors(),
    "drift-responder's timer keeps failing, so delayed alerts are not sent.",
    { evaluationPeriods: 3 },
  );
  operations.alarm(
    'BacklogAlarm',
    intake.respondQueue.metricApproximateAgeOfOldestMessage(),
    'Writes have been waiting for drift-responder for half an hour.',
    { threshold: 1800 },
  );
}
