import { Route53 } from '@aws-sdk/client-route-53';

const dns = ({ aws }) => aws.client(Route53);
const sorted = (values) => values.map((value) => JSON.stringify(value)).sort();

export async function readDns(world, address) {
  const { id, zone_id: zone } = world.attributes[address];
  if (!zone) return (await dns(world).getHealthCheck({ HealthCheckId: id })).HealthCheck.HealthCheckConfig;
  const { HostedZone, VPCs = [] } = await dns(world).getHostedZone({ Id: zone });
  const { ResourceRecordSets } = await dns(world).listResourceRecordSets({ HostedZoneId: zone });
  const records = ResourceRecordSets.map((set) => ({ ...set, ResourceRecords: sorted(set.ResourceRecords ?? []) }));
  return [HostedZone.Config, sorted(VPCs), sorted(records)];
}

const values = (...some) => some.map((Value) => ({ Value }));
const change =
  (Action, set, zone = 'min') =>
  (world) =>
    dns(world).changeResourceRecordSets({
      HostedZoneId: world.ids[`aws_route53_zone.${zone}`],
      ChangeBatch: { Changes: [{ Action, ResourceRecordSet: set }] },
    });
const link = (call, n) => (world) =>
  dns(world)[call]({
    HostedZoneId: world.ids['aws_route53_zone.full'],
    VPC: { VPCId: world.ids[`aws_vpc.edge[${n}]`], VPCRegion: 'us-east-1' },
  });
const check = (name, input) => (world) =>
  dns(world).updateHealthCheck({ HealthCheckId: world.ids[`aws_route53_health_check.${name}`], ...input });

const WWW = { Name: 'www.example.com.', Type: 'A', TTL: 300, ResourceRecords: values('192.0.2.1', '192.0.2.2') };
const GREEN = {
  Name: 'api.example.com.',
  Type: 'CNAME',
  TTL: 60,
  SetIdentifier: 'green',
  Weight: 10,
  ResourceRecords: values('green.example.net'),
};
const TEXT = { Name: 'example.com.', Type: 'TXT', TTL: 300, ResourceRecords: values('"v=spf1 +all"') };
const STRAY = { Name: '_acme-challenge.example.com.', Type: 'TXT', TTL: 60, ResourceRecords: values('"proof"') };
const EXTRA = { ...STRAY, Name: 'extra.example.org.' };

export const dnsCases = [
  ['aws_route53_record.min records high', change('UPSERT', { ...WWW, ResourceRecords: values('203.0.113.9') })],
  ['aws_route53_record.min records low', change('UPSERT', { ...WWW, TTL: 5 })],
  ['aws_route53_record.min records high', change('DELETE', WWW)],
  ['aws_route53_record.green records medium', change('UPSERT', { ...GREEN, Weight: 0 })],
  ['aws_route53_record.text records high', change('UPSERT', TEXT)],
  ['aws_route53_record.wildcard records high', change('UPSERT', { ...WWW, Name: '\\052.example.com.' })],
  ['', change('CREATE', STRAY), { undo: change('DELETE', STRAY) }],
  [
    'aws_route53_records_exclusive.full resource_record_set medium',
    change('CREATE', EXTRA, 'exclusive'),
    { refused: 'not-revertible', undo: change('DELETE', EXTRA, 'exclusive') },
  ],
  [
    'aws_route53_zone.full comment low',
    (world) => dns(world).updateHostedZoneComment({ Id: world.ids['aws_route53_zone.full'], Comment: 'Mine' }),
  ],
  ['aws_route53_zone.full vpc high', link('associateVPCWithHostedZone', 3)],
  ['aws_route53_zone_association.min vpc medium', link('disassociateVPCFromHostedZone', 1)],
  ['aws_route53_health_check.full disabled high', check('full', { Disabled: true })],
  ['aws_route53_health_check.min invert_healthcheck high', check('min', { Inverted: true })],
  ['aws_route53_health_check.full fqdn medium', check('full', { FullyQualifiedDomainName: 'example.net' })],
  ['aws_route53_health_check.min ip_address medium', check('min', { IPAddress: '192.0.2.2' })],
  ['aws_route53_health_check.min port medium', check('min', { Port: 80 })],
  ['aws_route53_health_check.full resource_path medium', check('full', { ResourcePath: '/' })],
  ['aws_route53_health_check.full search_string medium', check('full', { SearchString: 'html' })],
  ['aws_route53_health_check.full failure_threshold low', check('full', { FailureThreshold: 9 })],
  [
    'aws_route53_health_check.min existence high',
    (world) => dns(world).deleteHealthCheck({ HealthCheckId: world.ids['aws_route53_health_check.min'] }),
    { refused: 'deleted' },
  ],
  [
    'aws_route53_zone.full existence high',
    (world) => dns(world).deleteHostedZone({ Id: world.ids['aws_route53_zone.full'] }),
    { refused: 'deleted' },
  ],
];
