import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';

const elb = ({ aws }) => aws.client(ElasticLoadBalancingV2);
const sorted = (values) => values.map((value) => JSON.stringify(value)).sort();

export async function readBalancing(world, address) {
  const client = elb(world);
  const { arn, listener_arn: ListenerArn, target_group_arn: TargetGroupArn } = world.attributes[address];
  const targetsOf = (actions) =>
    actions.map(({ Type, TargetGroupArn, ForwardConfig, FixedResponseConfig, RedirectConfig }) => [
      Type,
      TargetGroupArn ?? sorted(ForwardConfig?.TargetGroups ?? []),
      FixedResponseConfig,
      RedirectConfig,
    ]);
  switch (address.split('.')[0]) {
    case 'aws_lb':
      return [
        (await client.describeLoadBalancers({ LoadBalancerArns: [arn] })).LoadBalancers,
        sorted((await client.describeLoadBalancerAttributes({ LoadBalancerArn: arn })).Attributes),
      ];
    case 'aws_lb_listener': {
      const [{ DefaultActions, ...rest }] = (await client.describeListeners({ ListenerArns: [arn] })).Listeners;
      return [rest, targetsOf(DefaultActions)];
    }
    case 'aws_lb_listener_certificate':
      return sorted((await client.describeListenerCertificates({ ListenerArn })).Certificates);
    case 'aws_lb_listener_rule': {
      const [{ Actions, Conditions, Priority }] = (await client.describeRules({ RuleArns: [arn] })).Rules;
      return [Priority, sorted(Conditions), targetsOf(Actions)];
    }
    case 'aws_lb_target_group':
      return [
        (await client.describeTargetGroups({ TargetGroupArns: [arn] })).TargetGroups,
        sorted((await client.describeTargetGroupAttributes({ TargetGroupArn: arn })).Attributes),
      ];
    default:
      return (await client.describeTargetHealth({ TargetGroupArn })).TargetHealthDescriptions;
  }
}

const balancer = (name, call, input) => (world) =>
  elb(world)[call]({ LoadBalancerArn: world.ids[`aws_lb.${name}`], ...input(world.ids) });
const attribute = (name, Key, Value) =>
  balancer(name, 'modifyLoadBalancerAttributes', () => ({ Attributes: [{ Key, Value }] }));
const subnets = (...some) =>
  balancer('full', 'setSubnets', (ids) => ({ Subnets: some.map((n) => ids[`aws_subnet.edge[${n}]`]) }));
const listener = (name, input) => (world) =>
  elb(world).modifyListener({ ListenerArn: world.ids[`aws_lb_listener.${name}`], ...input(world.ids) });
const rule = (name, input) => (world) =>
  elb(world).modifyRule({ RuleArn: world.ids[`aws_lb_listener_rule.${name}`], ...input(world.ids) });
const group = (name, call, input) => (world) =>
  elb(world)[call]({ TargetGroupArn: world.ids[`aws_lb_target_group.${name}`], ...input });
const certificate = (call, n) => (world) =>
  elb(world)[call]({
    ListenerArn: world.ids['aws_lb_listener.full'],
    Certificates: [{ CertificateArn: world.ids[`aws_acm_certificate.edge[${n}]`] }],
  });
const forward = (ids) => [{ Type: 'forward', TargetGroupArn: ids['aws_lb_target_group.full'] }];
const HOST = { Field: 'host-header', HostHeaderConfig: { Values: ['admin.example.com'] } };
const SOURCE = { Field: 'source-ip', SourceIpConfig: { Values: ['192.0.2.0/24'] } };
const header = (value) => ({
  Field: 'http-header',
  HttpHeaderConfig: { HttpHeaderName: 'X-Origin-Verify', Values: [value] },
});
const deleted = { refused: 'deleted' };

export const balancingCases = [
  [
    'aws_lb.full security_groups high',
    balancer('full', 'setSecurityGroups', (ids) => ({ SecurityGroups: [ids['aws_security_group.edge[1]']] })),
  ],
  ['aws_lb.full subnets medium', subnets(0, 1), { refused: 'not-revertible', undo: subnets(0, 1, 2) }],
  ['aws_lb.full ip_address_type medium', balancer('full', 'setIpAddressType', () => ({ IpAddressType: 'dualstack' }))],
  ['aws_lb.full enable_deletion_protection high', attribute('full', 'deletion_protection.enabled', 'false')],
  ['aws_lb.min enable_deletion_protection low', attribute('min', 'deletion_protection.enabled', 'true')],
  ['aws_lb.full access_logs high', attribute('full', 'access_logs.s3.enabled', 'false')],
  [
    'aws_lb.full drop_invalid_header_fields medium',
    attribute('full', 'routing.http.drop_invalid_header_fields.enabled', 'false'),
  ],
  ['aws_lb.full desync_mitigation_mode medium', attribute('full', 'routing.http.desync_mitigation_mode', 'monitor')],
  ['aws_lb.min enable_waf_fail_open medium', attribute('min', 'waf.fail_open.enabled', 'true')],
  ['aws_lb.full idle_timeout medium', attribute('full', 'idle_timeout.timeout_seconds', '30')],
  [
    'aws_lb.network enable_cross_zone_load_balancing medium',
    attribute('network', 'load_balancing.cross_zone.enabled', 'false'),
  ],

  ['aws_lb_listener.min port high', listener('min', () => ({ Port: 8080 }))],
  [
    'aws_lb_listener.min protocol medium',
    listener('min', () => ({ Protocol: 'TCP' })),
    { refused: 'not-revertible', undo: listener('min', () => ({ Protocol: 'HTTP' })) },
  ],
  ['aws_lb_listener.full ssl_policy high', listener('full', () => ({ SslPolicy: 'ELBSecurityPolicy-2016-08' }))],
  ['aws_lb_listener.full default_action high', listener('full', (ids) => ({ DefaultActions: forward(ids) }))],
  ['aws_lb_listener.redirect default_action high', listener('redirect', (ids) => ({ DefaultActions: forward(ids) }))],
  ['aws_lb_listener.min default_action high', listener('min', (ids) => ({ DefaultActions: forward(ids) }))],
  [
    'aws_lb_listener.other certificate_arn medium',
    listener('other', (ids) => ({ Certificates: [{ CertificateArn: ids['aws_acm_certificate.edge[3]'] }] })),
  ],
  ['aws_lb_listener_certificate.min certificates medium', certificate('removeListenerCertificates', 1)],
  ['', certificate('addListenerCertificates', 3), { undo: certificate('removeListenerCertificates', 3) }],

  [
    'aws_lb_listener_rule.full priority medium',
    (world) =>
      elb(world).setRulePriorities({
        RulePriorities: [{ RuleArn: world.ids['aws_lb_listener_rule.full'], Priority: 20 }],
      }),
  ],
  ['aws_lb_listener_rule.full action high', rule('full', (ids) => ({ Actions: forward(ids) }))],
  [
    'aws_lb_listener_rule.full condition high',
    rule('full', () => ({ Conditions: [HOST, header('shared-with-cloudfront')] })),
  ],
  ['aws_lb_listener_rule.full condition high', rule('full', () => ({ Conditions: [HOST, SOURCE, header('other')] }))],
  [
    'aws_lb_listener_rule.min condition medium',
    rule('min', () => ({ Conditions: [{ Field: 'path-pattern', PathPatternConfig: { Values: ['/*'] } }] })),
  ],

  ['aws_lb_target_group.full health_check medium', group('full', 'modifyTargetGroup', { HealthCheckPath: '/' })],
  [
    'aws_lb_target_group.full deregistration_delay low',
    group('full', 'modifyTargetGroupAttributes', {
      Attributes: [{ Key: 'deregistration_delay.timeout_seconds', Value: '0' }],
    }),
  ],
  [
    'aws_lb_target_group.full stickiness medium',
    group('full', 'modifyTargetGroupAttributes', {
      Attributes: [
        { Key: 'stickiness.enabled', Value: 'false' },
        { Key: 'stickiness.type', Value: 'lb_cookie' },
      ],
    }),
  ],
  [
    'aws_lb_target_group_attachment.min targets medium',
    group('min', 'deregisterTargets', { Targets: [{ Id: '10.0.0.10', Port: 80 }] }),
  ],
  [
    'aws_lb_target_group_attachment.full targets medium',
    group('full', 'deregisterTargets', { Targets: [{ Id: '10.0.0.11', Port: 9090 }] }),
  ],
  [
    '',
    group('min', 'registerTargets', { Targets: [{ Id: '10.0.0.99' }] }),
    { undo: group('min', 'deregisterTargets', { Targets: [{ Id: '10.0.0.99' }] }) },
  ],

  [
    'aws_lb_listener_rule.min existence high',
    (world) => elb(world).deleteRule({ RuleArn: world.ids['aws_lb_listener_rule.min'] }),
    deleted,
  ],
  [
    'aws_lb_listener.redirect existence high',
    (world) => elb(world).deleteListener({ ListenerArn: world.ids['aws_lb_listener.redirect'] }),
    deleted,
  ],
  ['aws_lb_target_group.spare existence high', group('spare', 'deleteTargetGroup', {}), deleted],
  ['aws_lb.network existence high', balancer('network', 'deleteLoadBalancer', () => ({})), deleted],
];
