import { App, Stack } from 'aws-cdk-lib';
import { configFromContext } from '../lib/config/context.js';
import { DriftError } from '../lib/errors.js';
import { DriftResponder } from '../lib/index.js';

const app = new App();
try {
  const config = configFromContext((key) => app.node.tryGetContext(key));
  const env = { account: process.env.CDK_DEFAULT_ACCOUNT, region: process.env.CDK_DEFAULT_REGION };
  const stack = new Stack(app, 'DriftResponder', {
    env,
    description: 'Reports manual changes to what Terraform or OpenTofu manages',
  });
  new DriftResponder(stack, 'Responder', config);
} catch (error) {
  if (!(error instanceof DriftError)) throw error;
  console.error(`drift-responder: ${error.message}`);
  process.exit(1);
}
