import { deleted, ec2, given, oneWay, scaling } from './compute-world.js';

const SCRIPT = '#!/bin/sh\necho ready\n';

const idOf = ({ ids }, name) => ids[`aws_instance.${name}`];
const modify = (patch) => (world) => ec2(world).modifyInstanceAttribute({ InstanceId: idOf(world, 'full'), ...patch });
const metadata = (patch) => (world) =>
  ec2(world).modifyInstanceMetadataOptions({
    InstanceId: idOf(world, 'full'),
    ...{ HttpProtocolIpv6: 'disabled', InstanceMetadataTags: 'disabled' },
    ...{ HttpEndpoint: 'enabled', HttpTokens: 'required', HttpPutResponseHopLimit: 1, ...patch },
  });
const power = (name) => (verb) => async (world) => {
  const instanceId = idOf(world, name);
  await ec2(world)[`${verb.toLowerCase()}Instances`]({ InstanceIds: [instanceId] });
  return { call: `ec2:${verb}Instances`, request: { instancesSet: { items: [{ instanceId }] } } };
};
const onInterface = (patch) => (world) =>
  ec2(world).modifyNetworkInterfaceAttribute({
    NetworkInterfaceId: world.attributes['aws_instance.full'].primary_network_interface_id,
    ...given(patch, world),
  });
const tag = (address) => (world) =>
  ec2(world).createTags({ Resources: [world.ids[address]], Tags: [{ Key: 'Name', Value: 'other' }] });
const volume = (verb) => (world) =>
  ec2(world)[`${verb}Volume`]({
    VolumeId: world.attributes['aws_volume_attachment.min'].volume_id,
    InstanceId: idOf(world, 'full'),
    Device: '/dev/sdh',
  });

const version = (patch) => (world) =>
  ec2(world).createLaunchTemplateVersion({
    LaunchTemplateId: world.ids['aws_launch_template.full'],
    LaunchTemplateData: {
      ImageId: world.attributes['aws_launch_template.full'].image_id,
      InstanceType: 't3.micro',
      KeyName: 'operators',
      SecurityGroupIds: [world.ids['aws_security_group.app']],
      UserData: btoa(SCRIPT),
      IamInstanceProfile: { Name: 'app' },
      MetadataOptions: { HttpTokens: 'required' },
      ...given(patch, world),
    },
  });
const newVersion = (summary, patch) => oneWay(`aws_launch_template.full ${summary}`, version, patch, {});

const AutoScalingGroupName = 'full';
const group = (patch) => (world) =>
  scaling(world).updateAutoScalingGroup({ AutoScalingGroupName, ...given(patch, world) });
const resize = (DesiredCapacity) => (world) =>
  scaling(world).setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity });
const subnets =
  (...names) =>
  ({ ids }) => ({ VPCZoneIdentifier: names.map((name) => ids[`aws_subnet.${name}`]).join() });
const workers =
  (Version) =>
  ({ ids }) => ({ LaunchTemplate: { LaunchTemplateId: ids['aws_launch_template.workers'], Version } });
const processes = (verb, name) => (world) =>
  scaling(world)[`${verb}Processes`]({ AutoScalingGroupName, ScalingProcesses: [name] });
const traffic = (verb, n) => (world) =>
  scaling(world)[`${verb}LoadBalancerTargetGroups`]({
    AutoScalingGroupName: 'min',
    TargetGroupARNs: [world.ids[`aws_lb_target_group.web[${n}]`]],
  });
const MORNING = { AutoScalingGroupName: 'min', ScheduledActionName: 'morning' };
const schedule = (patch) => (world) =>
  scaling(world).putScheduledUpdateGroupAction({
    ...{ ...MORNING, MaxSize: 4, DesiredCapacity: 2, Recurrence: '0 6 * * *', TimeZone: 'Europe/London' },
    ...patch,
  });

export const ec2Cases = [
  oneWay('aws_instance.min instance_state high', power('min'), 'Stop', 'Start'),
  oneWay('aws_ec2_instance_state.full instance_state medium', power('parked'), 'Start', 'Stop'),
  oneWay(
    'aws_instance.full instance_type medium',
    (Value) => modify({ InstanceType: { Value } }),
    't3.large',
    't3.small',
  ),
  // The emulator decodes this parameter twice.
  oneWay(
    'aws_instance.full user_data high',
    (text) => modify({ UserData: { Value: Buffer.from(btoa(text)) } }),
    '#!/bin/sh\necho other\n',
    SCRIPT,
  ),
  ['aws_instance.full http_tokens high', metadata({ HttpTokens: 'optional' })],
  ['aws_instance.full http_endpoint medium', metadata({ HttpEndpoint: 'disabled' })],
  ['aws_instance.full http_put_response_hop_limit medium', metadata({ HttpPutResponseHopLimit: 3 })],
  ['aws_instance.full disable_api_termination high', modify({ DisableApiTermination: { Value: false } })],
  ['aws_instance.full disable_api_stop low', modify({ DisableApiStop: { Value: true } })],
  ['aws_instance.full tags low', tag('aws_instance.full')],
  [
    'aws_instance.full security_groups high',
    onInterface(({ ids }) => ({ Groups: [ids['aws_security_group.app'], ids['aws_security_group.other']] })),
  ],
  ['aws_instance.full source_dest_check medium', onInterface({ SourceDestCheck: { Value: false } })],
  oneWay('aws_volume_attachment.min instance_id high', volume, 'detach', 'attach'),

  newVersion('image_id high', { ImageId: 'ami-0000000a' }),
  newVersion('instance_type medium', { InstanceType: 't3.large' }),
  newVersion('key_name high', { KeyName: 'mine' }),
  newVersion('iam_instance_profile high', { IamInstanceProfile: { Name: 'admin' } }),
  newVersion('vpc_security_group_ids high', ({ ids }) => ({ SecurityGroupIds: [ids['aws_security_group.other']] })),
  newVersion('associate_public_ip_address high', { NetworkInterfaces: [{ AssociatePublicIpAddress: true }] }),
  newVersion('http_tokens high', { MetadataOptions: undefined }),
  newVersion('user_data high', { UserData: btoa('#!/bin/sh\necho other\n') }),
  [
    '',
    version({ IamInstanceProfile: { Arn: 'arn:aws:iam::123456789012:instance-profile/app' } }),
    { undo: version({}) },
  ],
  [
    'aws_launch_template.full default_version high',
    async (world) => {
      const { LaunchTemplateId, VersionNumber } = (await version({})(world)).LaunchTemplateVersion;
      await ec2(world).modifyLaunchTemplate({ LaunchTemplateId, DefaultVersion: String(VersionNumber) });
    },
  ],

  ['aws_autoscaling_group.full max_size low', group({ MaxSize: 8 })],
  ['aws_autoscaling_group.full min_size medium', group({ MinSize: 0 })],
  ['aws_autoscaling_group.full desired_capacity medium', resize(1)],
  ['aws_autoscaling_group.full health_check_grace_period low', group({ HealthCheckGracePeriod: 10 })],
  ['aws_autoscaling_group.full protect_from_scale_in medium', group({ NewInstancesProtectedFromScaleIn: false })],
  ['aws_autoscaling_group.full suspended_processes medium', processes('suspend', 'Launch')],
  ['aws_autoscaling_group.full suspended_processes medium', processes('resume', 'AZRebalance')],
  oneWay('aws_autoscaling_group.full launch_template high', group, workers('1'), workers('$Latest')),
  oneWay('aws_autoscaling_group.full vpc_zone_identifier medium', group, subnets('a'), subnets('b', 'a')),
  oneWay(
    'aws_autoscaling_group.full health_check_type medium',
    group,
    { HealthCheckType: 'EC2' },
    { HealthCheckType: 'ELB' },
  ),
  ['aws_autoscaling_attachment.min target_group_arns high', traffic('detach', 0)],
  ['aws_autoscaling_group.min target_group_arns high', traffic('attach', 2)],

  ['aws_autoscaling_schedule.full min_size medium', schedule({ MinSize: 1 })],
  ['aws_autoscaling_schedule.full max_size medium', schedule({ MaxSize: undefined })],
  ['aws_autoscaling_schedule.full desired_capacity medium', schedule({ DesiredCapacity: 0 })],
  ['aws_autoscaling_schedule.full recurrence medium', schedule({ Recurrence: '0 9 * * *' })],
  ['aws_autoscaling_schedule.full time_zone medium', schedule({ TimeZone: undefined })],
  ['aws_autoscaling_schedule.full end_time medium', schedule({ EndTime: new Date('2099-01-01') })],

  ['aws_autoscaling_schedule.full existence high', (world) => scaling(world).deleteScheduledAction(MORNING), deleted],
  [
    'aws_autoscaling_group.full existence high',
    (world) => scaling(world).deleteAutoScalingGroup({ AutoScalingGroupName, ForceDelete: true }),
    deleted,
  ],
  [
    'aws_launch_template.min existence high',
    (world) => ec2(world).deleteLaunchTemplate({ LaunchTemplateId: world.ids['aws_launch_template.min'] }),
    deleted,
  ],
  ['aws_instance.min existence high', power('min')('Terminate'), deleted],
];

async function readInstance(world, { id: InstanceId, primary_network_interface_id: eni }) {
  const { Reservations } = await ec2(world).describeInstances({ InstanceIds: [InstanceId] });
  const [{ MetadataOptions, Tags }] = Reservations[0].Instances;
  const { NetworkInterfaces } = await ec2(world).describeNetworkInterfaces({ NetworkInterfaceIds: [eni] });
  const attributes = ['disableApiTermination', 'disableApiStop'].map((Attribute) =>
    ec2(world).describeInstanceAttribute({ InstanceId, Attribute }),
  );
  return [MetadataOptions, Tags, NetworkInterfaces, ...(await Promise.all(attributes))];
}

async function readGroup(world, name) {
  const { AutoScalingGroups } = await scaling(world).describeAutoScalingGroups({ AutoScalingGroupNames: [name] });
  return { ...AutoScalingGroups[0], Instances: undefined };
}

export const ec2Reads = {
  aws_instance: readInstance,
  aws_launch_template: (world, { id }) =>
    ec2(world)
      .describeLaunchTemplates({ LaunchTemplateIds: [id] })
      .then(({ LaunchTemplates }) => [LaunchTemplates[0].DefaultVersionNumber]),
  aws_autoscaling_group: (world, { name }) => readGroup(world, name),
  aws_autoscaling_attachment: (world, { autoscaling_group_name: name }) => readGroup(world, name),
  aws_autoscaling_schedule: (world) => scaling(world).describeScheduledActions({ AutoScalingGroupName: 'min' }),
};
