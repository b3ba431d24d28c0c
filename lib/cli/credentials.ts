import type { Aws } from '../aws/clients.js';
import { calling } from '../aws/failure.js';

/** The account, region and identity that the AWS SDK's usual settings lead to. */
export function whereAmI(aws: Aws): Promise<{ account: string; region: string; arn: string }> {
  return calling('sts:GetCallerIdentity', async () => {
    const { STSClient, GetCallerIdentityCommand } = await import('@aws-sdk/client-sts');
    const sts = aws.client(STSClient);
    const { Account = '', Arn = '' } = await sts.send(new GetCallerIdentityCommand({}));
    return { account: Account, region: await sts.config.region(), arn: Arn };
  });
}
