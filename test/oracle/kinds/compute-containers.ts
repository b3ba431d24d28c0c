import { deleted, ecs, eks, given, oneWay } from './compute-world.js';

const KEY = 'arn:aws:kms:us-east-1:123456789012:key/11111111-2222-3333-4444-555555555555';
const FARGATE = { capacityProvider: 'FARGATE', base: 1, weight: 100 };
const API = { cluster: 'full', service: 'api' };

const exec = (patch) => (world) =>
  ecs(world).updateCluster({
    cluster: 'full',
    configuration: { executeCommandConfiguration: { logging: 'DEFAULT', kmsKeyId: KEY, ...patch } },
  });
const providers = (capacityProviders, share) => (world) =>
  ecs(world).putClusterCapacityProviders({
    cluster: 'full',
    capacityProviders,
    defaultCapacityProviderStrategy: [share],
  });
const service = (patch) => (world) => ecs(world).updateService({ ...API, ...given(patch, world) });
const subnetsOf = ({ ids }) => [ids['aws_subnet.a'], ids['aws_subnet.b']];
const network = (patch) =>
  service((world) => ({
    networkConfiguration: {
      awsvpcConfiguration: {
        subnets: subnetsOf(world),
        securityGroups: [world.ids['aws_security_group.app']],
        assignPublicIp: 'DISABLED',
        ...given(patch, world),
      },
    },
  }));
const definition = (family) =>
  service(({ attributes }) => ({ taskDefinition: attributes[`aws_ecs_task_definition.app["${family}"]`].arn }));
const deployment = (patch) =>
  service({ deploymentConfiguration: { minimumHealthyPercent: 100, maximumPercent: 200, ...patch } });
const arnOf = ({ attributes }, address) => attributes[address].arn;
const tagEcs = (address) => (world) =>
  ecs(world).tagResource({ resourceArn: arnOf(world, address), tags: [{ key: 'Why', value: 'debugging' }] });
const tagEks = (address) => (world) =>
  eks(world).tagResource({ resourceArn: arnOf(world, address), tags: { Name: 'other' } });

const endpoint = (patch) => (world) =>
  eks(world).updateClusterConfig({
    name: 'full',
    resourcesVpcConfig: {
      subnetIds: subnetsOf(world),
      ...{ endpointPublicAccess: true, endpointPrivateAccess: true, publicAccessCidrs: ['198.51.100.0/24'] },
      ...given(patch, world),
    },
  });
const logs = (types) => (world) =>
  eks(world).updateClusterConfig({ name: 'full', logging: { clusterLogging: [{ enabled: true, types }] } });
const NODES = { clusterName: 'full', nodegroupName: 'full' };
const nodes = (patch) => (world) => eks(world).updateNodegroupConfig({ ...NODES, ...patch });
const sizes = (scalingConfig) => nodes({ scalingConfig });
const TAINT = { key: 'dedicated', value: 'batch', effect: 'NO_SCHEDULE' };
const otherGroup = ({ ids }) => [ids['aws_security_group.other']];

export const containerCases = [
  oneWay('aws_ecs_cluster.full execute_command_logging high', exec, { logging: 'NONE' }, {}),
  oneWay('aws_ecs_cluster.full execute_command_kms_key_id medium', exec, { kmsKeyId: undefined }, {}),
  ['aws_ecs_cluster.full tags low', tagEcs('aws_ecs_cluster.full')],
  ['aws_ecs_cluster_capacity_providers.full capacity_providers medium', providers(['FARGATE'], FARGATE)],
  [
    'aws_ecs_cluster_capacity_providers.full default_capacity_provider_strategy medium',
    providers(['FARGATE', 'FARGATE_SPOT'], { capacityProvider: 'FARGATE_SPOT', weight: 1 }),
  ],

  ['aws_ecs_service.full desired_count medium', service({ desiredCount: 0 })],
  ['aws_ecs_service.min desired_count low', service({ cluster: 'min', desiredCount: 1 })],
  ['aws_ecs_service.full enable_execute_command high', service({ enableExecuteCommand: true })],
  ['aws_ecs_service.full deployment_minimum_healthy_percent medium', deployment({ minimumHealthyPercent: 0 })],
  ['aws_ecs_service.full deployment_maximum_percent medium', deployment({ maximumPercent: 100 })],
  [
    'aws_ecs_service.full deployment_circuit_breaker low',
    deployment({ deploymentCircuitBreaker: { enable: true, rollback: true } }),
  ],
  ['aws_ecs_service.full tags low', tagEcs('aws_ecs_service.full')],
  oneWay('aws_ecs_service.full task_definition high', definition, 'other', 'app'),
  oneWay('aws_ecs_service.full assign_public_ip high', network, { assignPublicIp: 'ENABLED' }, {}),
  oneWay('aws_ecs_service.full security_groups high', network, (world) => ({ securityGroups: otherGroup(world) }), {}),
  oneWay('aws_ecs_service.full subnets medium', network, (world) => ({ subnets: subnetsOf(world).slice(1) }), {}),

  oneWay('aws_eks_cluster.full endpoint_public_access medium', endpoint, { endpointPublicAccess: false }, {}),
  oneWay('aws_eks_cluster.full endpoint_private_access medium', endpoint, { endpointPrivateAccess: false }, {}),
  oneWay('aws_eks_cluster.full public_access_cidrs critical', endpoint, { publicAccessCidrs: ['0.0.0.0/0'] }, {}),
  oneWay(
    'aws_eks_cluster.full security_group_ids high',
    endpoint,
    (world) => ({ securityGroupIds: otherGroup(world) }),
    {},
  ),
  oneWay('aws_eks_cluster.full enabled_cluster_log_types high', logs, ['api'], ['audit', 'api']),
  ['aws_eks_cluster.full tags low', tagEks('aws_eks_cluster.full')],

  oneWay('aws_eks_node_group.full min_size medium', sizes, { minSize: 0 }, { minSize: 2 }),
  oneWay('aws_eks_node_group.full max_size low', sizes, { maxSize: 9 }, { maxSize: 6 }),
  ['', sizes({ desiredSize: 5 }), { undo: sizes({ desiredSize: 3 }) }],
  oneWay(
    'aws_eks_node_group.full labels medium',
    (tier) => nodes({ labels: { addOrUpdateLabels: { tier } } }),
    'web',
    'batch',
  ),
  oneWay(
    'aws_eks_node_group.full taint medium',
    (taints) => nodes({ taints }),
    { removeTaints: [TAINT] },
    { addOrUpdateTaints: [TAINT] },
  ),

  [
    'aws_ecs_service.min existence high',
    (world) => ecs(world).deleteService({ cluster: 'min', service: 'api', force: true }),
    deleted,
  ],
  ['aws_ecs_cluster.min existence high', (world) => ecs(world).deleteCluster({ cluster: 'min' }), deleted],
  ['aws_eks_node_group.full existence high', (world) => eks(world).deleteNodegroup(NODES), deleted],
  ['aws_eks_cluster.min existence high', (world) => eks(world).deleteCluster({ name: 'min' }), deleted],
];

const readCluster = (world) => ecs(world).describeClusters({ clusters: ['full'], include: ['TAGS'] });

export const containerReads = {
  aws_ecs_cluster: readCluster,
  aws_ecs_cluster_capacity_providers: readCluster,
  aws_ecs_service: async (world, { cluster }) => {
    const { services } = await ecs(world).describeServices({ cluster, services: ['api'], include: ['TAGS'] });
    const [{ desiredCount, enableExecuteCommand, deploymentConfiguration, networkConfiguration, tags }] = services;
    const limits = { minimumHealthyPercent: 100, maximumPercent: 200, ...deploymentConfiguration };
    return { desiredCount, enableExecuteCommand, limits, networkConfiguration, tags };
  },
  aws_eks_cluster: (world, { name }) => eks(world).describeCluster({ name }),
};
