import type { FunctionConfiguration, UpdateFunctionConfigurationRequest } from '@aws-sdk/client-lambda';
import { type JsonObject, objectOf, objectsOf, textsOf } from '../json.js';
import { judged } from '../risk.js';
import { attribute, main, sets } from './declare.js';
import type { Item, Kind } from './kind.js';
import { atOnce, type Target } from './restore.js';
import { from, oneByOne } from './source.js';

const FUNCTION_ARN = 'arn:{partition}:lambda:{region}:{account}:function:*';

const configuration = oneByOne<FunctionConfiguration>(
  { actions: ['lambda:GetFunctionConfiguration'], resource: FUNCTION_ARN },
  'ResourceNotFoundException',
  async (aws, FunctionName, region) => {
    const { LambdaClient, GetFunctionConfigurationCommand } = await import('@aws-sdk/client-lambda');
    return aws.client(LambdaClient, region).send(new GetFunctionConfigurationCommand({ FunctionName }));
  },
);

async function update(
  { aws, id, region }: Target,
  input: Omit<UpdateFunctionConfigurationRequest, 'FunctionName'>,
): Promise<unknown> {
  const { LambdaClient, UpdateFunctionConfigurationCommand } = await import('@aws-sdk/client-lambda');
  return aws.client(LambdaClient, region).send(new UpdateFunctionConfigurationCommand({ FunctionName: id, ...input }));
}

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
      restore: atOnce([{ actions: ['lambda:UpdateFunctionConfiguration'], resource: FUNCTION_ARN }], (target, after) =>
        update(target, {
          Environment: { Variables: Object.fromEntries(after.map(({ key, value }) => [key, String(value)])) },
        }),
      ),
    },
  },
  consolePath: (id, region) => `lambda/home?region=${region}#/functions/${encodeURIComponent(id)}?tab=configure`,
};
