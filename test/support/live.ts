import { DescribeSecurityGroupRulesCommand } from '@aws-sdk/client-ec2';
import { ListAttachedRolePoliciesCommand } from '@aws-sdk/client-iam';
import { GetPublicAccessBlockCommand } from '@aws-sdk/client-s3';

// Direct reads, which share no code with the product.

export async function inbound({ ec2 }, group) {
  const Filters = [{ Name: 'group-id', Values: [group] }];
  const { SecurityGroupRules } = await ec2.send(new DescribeSecurityGroupRulesCommand({ Filters }));
  return SecurityGroupRules.filter(({ IsEgress }) => !IsEgress)
    .map(({ FromPort, CidrIpv4, ReferencedGroupInfo }) => `${FromPort} ${CidrIpv4 ?? ReferencedGroupInfo?.GroupId}`)
    .sort();
}

export async function attachedTo({ iam }, RoleName) {
  const { AttachedPolicies } = await iam.send(new ListAttachedRolePoliciesCommand({ RoleName }));
  return AttachedPolicies.map(({ PolicyName }) => PolicyName).sort();
}

export async function isBlocked({ s3 }, Bucket) {
  const answer = await s3.send(new GetPublicAccessBlockCommand({ Bucket })).catch(() => undefined);
  return answer?.PublicAccessBlockConfiguration.BlockPublicPolicy === true;
}
