import { deleted, given, lambda, oneWay } from './compute-world.js';

const ROLE = 'arn:aws:iam::123456789012:role/app';
const FAILED = 'arn:aws:sqs:us-east-1:123456789012:failed';

const configure = (FunctionName) => (patch) => (world) =>
  lambda(world).updateFunctionConfiguration({ FunctionName, ...given(patch, world) });
const [min, full] = [configure('min'), configure('full')];
const network =
  (group) =>
  ({ ids }) => ({
    VpcConfig: {
      SubnetIds: [ids['aws_subnet.a'], ids['aws_subnet.b']],
      SecurityGroupIds: [ids[`aws_security_group.${group}`]],
    },
  });
const reserve = (FunctionName, ReservedConcurrentExecutions) => (world) =>
  lambda(world).putFunctionConcurrency({ FunctionName, ReservedConcurrentExecutions });
const permit = (FunctionName, Principal, more?) => (world) =>
  lambda(world).addPermission({
    FunctionName,
    StatementId: 'added',
    Action: 'lambda:InvokeFunction',
    Principal,
    ...more,
  });
const withdraw = (world) => lambda(world).removePermission({ FunctionName: 'full', StatementId: 'uploads' });
const url = (patch) => (world) => lambda(world).updateFunctionUrlConfig({ FunctionName: 'full', ...patch });
const alias = (Name, patch) => (world) => lambda(world).updateAlias({ FunctionName: 'versioned', Name, ...patch });
const mapping = (name) => (patch) => (world) =>
  lambda(world).updateEventSourceMapping({ UUID: world.ids[`aws_lambda_event_source_mapping.${name}`], ...patch });
const [minMapping, fullMapping] = [mapping('min'), mapping('full')];

export const lambdaCases = [
  ['aws_lambda_function.full environment medium', full({ Environment: { Variables: { MODE: 'test', DEBUG: '1' } } })],
  ['aws_lambda_function.min environment medium', min({ Environment: { Variables: { DEBUG: '1' } } })],
  ['aws_lambda_function.full timeout medium', full({ Timeout: 3 })],
  ['aws_lambda_function.min memory_size low', min({ MemorySize: 1024 })],
  ['aws_lambda_function.min description low', min({ Description: 'For now' })],
  ['aws_lambda_function.full layers high', full({ Layers: [] })],
  ['aws_lambda_function.full reserved_concurrent_executions high', reserve('full', 0)],
  ['aws_lambda_function.min reserved_concurrent_executions medium', reserve('min', 10)],
  oneWay('aws_lambda_function.min role high', min, { Role: `${ROLE}-admin` }, { Role: ROLE }),
  oneWay('aws_lambda_function.min handler high', min, { Handler: 'other.handler' }, { Handler: 'index.handler' }),
  oneWay('aws_lambda_function.min runtime medium', min, { Runtime: 'nodejs24.x' }, { Runtime: 'nodejs22.x' }),
  oneWay('aws_lambda_function.full vpc_config high', full, network('other'), network('app')),

  ['aws_lambda_function.min policy critical', permit('min', '*')],
  ['aws_lambda_function.full policy high', permit('full', '999999999999')],
  [
    'aws_lambda_function.full policy medium',
    permit('full', 'sns.amazonaws.com', { SourceArn: 'arn:aws:sns:us-east-1:123456789012:orders' }),
  ],
  ['aws_lambda_permission.full policy medium', withdraw],
  [
    'aws_lambda_permission.full policy high',
    async (world) => {
      await withdraw(world);
      await permit('full', 's3.amazonaws.com', { StatementId: 'uploads' })(world);
    },
  ],

  ['aws_lambda_function_url.full authorization_type critical', url({ AuthType: 'NONE' })],
  ['aws_lambda_function_url.full cors high', url({ Cors: { AllowOrigins: ['*'] } })],

  ['aws_lambda_alias.min function_version high', alias('min', { FunctionVersion: '$LATEST' })],
  [
    'aws_lambda_alias.min routing_config medium',
    alias('min', { RoutingConfig: { AdditionalVersionWeights: { 2: 1 } } }),
  ],
  ['aws_lambda_alias.full routing_config medium', alias('full', { RoutingConfig: { AdditionalVersionWeights: {} } })],
  ['aws_lambda_alias.full description low', alias('full', { Description: 'For now' })],

  ['aws_lambda_event_source_mapping.min enabled high', minMapping({ Enabled: false })],
  ['aws_lambda_event_source_mapping.full batch_size low', fullMapping({ BatchSize: 1 })],
  [
    'aws_lambda_event_source_mapping.full maximum_batching_window_in_seconds low',
    fullMapping({ MaximumBatchingWindowInSeconds: 0 }),
  ],
  ['aws_lambda_event_source_mapping.full maximum_retry_attempts medium', fullMapping({ MaximumRetryAttempts: -1 })],
  ['aws_lambda_event_source_mapping.full scaling_config medium', fullMapping({ ScalingConfig: {} })],
  ['aws_lambda_event_source_mapping.full function_response_types medium', fullMapping({ FunctionResponseTypes: [] })],
  ['aws_lambda_event_source_mapping.full filter_criteria medium', fullMapping({ FilterCriteria: {} })],
  oneWay(
    'aws_lambda_event_source_mapping.full destination_config high',
    fullMapping,
    { DestinationConfig: { OnFailure: {} } },
    { DestinationConfig: { OnFailure: { Destination: FAILED } } },
  ),
  oneWay(
    'aws_lambda_event_source_mapping.min function_arn high',
    minMapping,
    { FunctionName: 'full' },
    { FunctionName: 'min' },
  ),

  [
    'aws_lambda_function_url.min existence high',
    (world) => lambda(world).deleteFunctionUrlConfig({ FunctionName: 'min' }),
    deleted,
  ],
  [
    'aws_lambda_function_event_invoke_config.min existence high',
    (world) => lambda(world).deleteFunctionEventInvokeConfig({ FunctionName: 'min' }),
    deleted,
  ],
  [
    'aws_lambda_event_source_mapping.min existence high',
    (world) => lambda(world).deleteEventSourceMapping({ UUID: world.ids['aws_lambda_event_source_mapping.min'] }),
    deleted,
  ],
  [
    'aws_lambda_alias.min existence high',
    (world) => lambda(world).deleteAlias({ FunctionName: 'versioned', Name: 'min' }),
    deleted,
  ],
  ['aws_lambda_function.min existence high', (world) => lambda(world).deleteFunction({ FunctionName: 'min' }), deleted],
];

async function readFunction(world, { function_name: FunctionName }) {
  const { Policy = '{}' } = await lambda(world)
    .getPolicy({ FunctionName })
    .catch(() => ({}));
  const statements = (JSON.parse(Policy).Statement ?? []).map(({ Sid, Principal, Action, Condition }) => [
    Sid,
    { Principal, Action, Condition },
  ]);
  return [
    await lambda(world).getFunctionConfiguration({ FunctionName }),
    await lambda(world).getFunctionConcurrency({ FunctionName }),
    Object.fromEntries(statements),
  ];
}

export const lambdaReads = {
  aws_lambda_function: readFunction,
  aws_lambda_permission: (world) => readFunction(world, { function_name: 'full' }),
  aws_lambda_function_url: (world, { function_name: FunctionName }) =>
    lambda(world).getFunctionUrlConfig({ FunctionName }),
  aws_lambda_alias: (world, { name: Name }) => lambda(world).getAlias({ FunctionName: 'versioned', Name }),
  aws_lambda_event_source_mapping: (world, { uuid: UUID }) => lambda(world).getEventSourceMapping({ UUID }),
};
