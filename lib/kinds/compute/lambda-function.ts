import type { FunctionConfiguration, TracingMode, UpdateFunctionConfigurationRequest } from '@aws-sdk/client-lambda';
import { type JsonObject, objectOf, objectsOf, textsOf } from '../../json.js';
import { judged } from '../../risk.js';
import { api, arnOf } from '../api.js';
import { access, behaviour, capacity, cosmetic, protection, ranked } from '../concerns.js';
import { attribute, main, sets } from '../declare.js';
import type { Item, Kind } from '../kind.js';
import { plainSettings, type Update } from '../plain.js';
import { atOnce } from '../restore.js';
import { from, oneByOne } from '../source.js';

const lambda = api(async () => (await import('@aws-sdk/client-lambda')).Lambda);
const FUNCTION_ARN = arnOf('lambda', 'function:*');

const configuration = oneByOne<FunctionConfiguration>(
  { actions: ['lambda:GetFunctionConfiguration'], resource: FUNCTION_ARN },
  'ResourceNotFoundException',
  async (aws, FunctionName, region) => (await lambda({ aws, region })).getFunctionConfiguration({ FunctionName }),
);

const update: Update<Partial<UpdateFunctionConfigurationRequest>> = {
  event: 'UpdateFunctionConfiguration',
  grants: [{ actions: ['lambda:UpdateFunctionConfiguration'], resource: FUNCTION_ARN }],
  send: async (target, patch) =>
    (await lambda(target)).updateFunctionConfiguration({ ...patch, FunctionName: target.id }),
};

const setting = plainSettings('aws_lambda_function', configuration, update);

function variables(values: JsonObject): Item[] {
  return Object.entries(values).map(([key, value]) => ({ key, value: String(value ?? ''), text: [key] }));
}

export const lambdaFunction: Kind = {
  name: 'lambda-function',
  label: 'Lambda function',
  service: 'lambda',
  regional: true,
  entries: { aws_lambda_function: main('function_name') },
  // A name, or a whole or partial ARN, with or without a qualifier.
  targets: ({ request }) =>
    textsOf(request.functionName).map((name) => name.replace(/^.*function:/, '').replace(/:.*/, '')),
  incidental: ['functionName', 'revisionId'],
  creates: ['CreateFunction'],
  deletes: ['DeleteFunction'],
  settings: {
    environment: {
      label: 'environment variable',
      parts: 'whole',
      declared: {
        aws_lambda_function: attribute('environment', (blocks) => variables(objectOf(objectsOf(blocks)[0]?.variables))),
      },
      // Without the right to its key, Lambda answers with an error in place of the variables.
      live: from(configuration, ({ Environment }) =>
        Environment?.Error ? 'unreadable' : variables(Environment?.Variables ?? {}),
      ),
      writes: { UpdateFunctionConfiguration: sets('environment') },
      judge: () => judged('medium', 'Environment variable changed', 'The function may behave differently.'),
      secretRisk: 'medium',
      isSecret: () => true,
      restore: atOnce(update.grants, (target, after) =>
        update.send(target, {
          Environment: { Variables: Object.fromEntries(after.map(({ key, value }) => [key, String(value)])) },
        }),
      ),
    },
    // Restoring it would take iam:PassRole, with which the revert role could run code as any role.
    role: setting({
      label: 'execution role',
      attribute: 'role',
      live: ({ Role }) => Role,
      parameter: 'role',
      concern: access('high', "The function's code now runs with another role's permissions."),
    }),
    timeout: setting({
      label: 'timeout',
      attribute: 'timeout',
      live: ({ Timeout }) => Timeout,
      parameter: 'timeout',
      concern: capacity('Slow invocations will be cut off.'),
      put: (seconds) => ({ Timeout: Number(seconds) }),
    }),
    memory_size: setting({
      label: 'memory',
      attribute: 'memory_size',
      live: ({ MemorySize }) => MemorySize,
      parameter: 'memorySize',
      concern: capacity('It runs slower, and may run out of memory.'),
      put: (megabytes) => ({ MemorySize: Number(megabytes) }),
    }),
    handler: setting({
      label: 'handler',
      attribute: 'handler',
      live: ({ Handler }) => Handler,
      parameter: 'handler',
      concern: behaviour('Other code now runs when it is invoked.', 'high'),
    }),
    tracing_config: setting({
      label: 'tracing',
      attribute: 'tracing_config.mode',
      live: ({ TracingConfig }) => TracingConfig?.Mode,
      otherwise: 'PassThrough',
      parameter: 'tracingConfig',
      concern: protection('medium', 'Its invocations are no longer traced.', ranked('PassThrough', 'Active')),
      put: (mode) => ({ TracingConfig: { Mode: mode as TracingMode } }),
    }),
    description: setting({
      label: 'description',
      attribute: 'description',
      live: ({ Description }) => Description,
      parameter: 'description',
      concern: cosmetic,
      put: (text) => ({ Description: String(text ?? '') }),
    }),
  },
  consolePath: (id, region) => `lambda/home?region=${region}#/functions/${encodeURIComponent(id)}?tab=configure`,
};
