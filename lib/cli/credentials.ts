import type { Aws } from '../aws/clients.js';
import { calling } from '../aws/failure.js';

/** The account and region that the AWS SDK's usual settings lead to. */
export function whereAmI(aws: Aws): Promise<{ account: string; region: string }> {
  return calling('sts:GetCallerIdentity', async () => {
    const { STSClient, GetCallerIdentityCommand } = await import('@aws-sdk/client-sts');
    const sts = aws.client(STSClient);
    const { Account = '' } = await sts.send(new GetCallerIdentityCommand({}));
    return { account: Account, region: await sts.config.region() };
  });
}
