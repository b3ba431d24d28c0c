import { byHand, DELETED, guardduty, logs, openTo } from './messaging-world.js';

const app = { logGroupName: '/acme/app' };
const audit = { logGroupName: '/acme/app/audit' };
const SHIPPER = 'arn:aws:lambda:us-east-1:123456789012:function:shipper';
const FEATURES = [
  'S3_DATA_EVENTS',
  'EKS_AUDIT_LOGS',
  'EBS_MALWARE_PROTECTION',
  'RDS_LOGIN_EVENTS',
  'LAMBDA_NETWORK_LOGS',
  'EKS_RUNTIME_MONITORING',
  'RUNTIME_MONITORING',
];

const detector = (address, patch) => (world) =>
  guardduty(world).updateDetector({ DetectorId: world.ids[address], ...patch });

export const auditCases = [
  [
    'aws_cloudwatch_log_group.min retention_in_days high',
    (world) => logs(world).putRetentionPolicy({ ...app, retentionInDays: 1 }),
  ],
  [
    'aws_cloudwatch_log_group.full retention_in_days low',
    (world) => logs(world).deleteRetentionPolicy(audit),
    {
      refused: 'not-revertible',
      undo: (world) =>
        logs(world).putRetentionPolicy({
          ...audit,
          retentionInDays: world.attributes['aws_cloudwatch_log_group.full'].retention_in_days,
        }),
    },
  ],
  [
    'aws_cloudwatch_log_subscription_filter.min subscription_filter high',
    (world) => logs(world).deleteSubscriptionFilter({ ...app, filterName: 'all' }),
  ],
  byHand(
    'aws_cloudwatch_log_subscription_filter.full subscription_filter medium',
    (world, filterPattern) => {
      const stated = world.attributes['aws_cloudwatch_log_subscription_filter.full'];
      const sending = { destinationArn: stated.destination_arn, roleArn: stated.role_arn };
      return logs(world).putSubscriptionFilter({ ...audit, filterName: 'errors', filterPattern, ...sending });
    },
    'NOTHING',
    'ERROR',
  ),
  [
    '',
    (world) =>
      logs(world).putSubscriptionFilter({ ...app, filterName: 'vendor', filterPattern: '', destinationArn: SHIPPER }),
    { undo: (world) => logs(world).deleteSubscriptionFilter({ ...app, filterName: 'vendor' }) },
  ],
  [
    'aws_cloudwatch_log_metric_filter.full metric_filter high',
    (world) => logs(world).deleteMetricFilter({ ...audit, filterName: 'root' }),
  ],
  [
    'aws_cloudwatch_log_resource_policy.full policy_document critical',
    (world) => logs(world).putResourcePolicy({ policyName: 'full', policyDocument: openTo('*', 'logs:*') }),
  ],
  [
    'aws_cloudwatch_log_resource_policy.min existence high',
    (world) => logs(world).deleteResourcePolicy({ policyName: 'min' }),
    DELETED,
  ],
  ['aws_cloudwatch_log_group.min existence high', (world) => logs(world).deleteLogGroup(app), DELETED],

  ['aws_guardduty_detector.min enable critical', detector('aws_guardduty_detector.min', { Enable: false })],
  [
    'aws_guardduty_detector.full finding_publishing_frequency medium',
    detector('aws_guardduty_detector.full', { FindingPublishingFrequency: 'SIX_HOURS' }),
  ],
  ...FEATURES.map((Name) => {
    const agents = Name === 'RUNTIME_MONITORING' ? [{ Name: 'EC2_AGENT_MANAGEMENT', Status: 'ENABLED' }] : undefined;
    return [
      `aws_guardduty_detector_feature.on["${Name}"] ${Name.toLowerCase()} high`,
      detector(`aws_guardduty_detector.with["${Name}"]`, {
        Features: [{ Name, Status: 'DISABLED', AdditionalConfiguration: agents }],
      }),
    ];
  }),
  [
    'aws_guardduty_detector.min existence high',
    (world) => guardduty(world).deleteDetector({ DetectorId: world.ids['aws_guardduty_detector.min'] }),
    DELETED,
  ],
];
