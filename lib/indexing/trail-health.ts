import type { GetEventSelectorsResponse } from '@aws-sdk/client-cloudtrail';
import { parseArn } from '../aws/arn.js';
import type { Aws } from '../aws/clients.js';
import { calling } from '../aws/failure.js';
import { partitionOf } from '../aws/partition.js';

export const TRAIL_ACTIONS = ['cloudtrail:DescribeTrails', 'cloudtrail:GetTrailStatus', 'cloudtrail:GetEventSelectors'];

function selectsWrites({ EventSelectors = [], AdvancedEventSelectors = [] }: GetEventSelectorsResponse): boolean {
  if (EventSelectors.length + AdvancedEventSelectors.length === 0) return true;
  return (
    EventSelectors.some(
      (selector) => selector.IncludeManagementEvents !== false && selector.ReadWriteType !== 'ReadOnly',
    ) ||
    AdvancedEventSelectors.some(({ FieldSelectors = [] }) => {
      const equals = (field: string, value: string): boolean =>
        FieldSelectors.some(({ Field, Equals }) => Field === field && Equals?.includes(value));
      return equals('eventCategory', 'Management') && !equals('readOnly', 'true');
    })
  );
}

/** What is wrong with the account's trails, if anything. Without one, AWS sends no events and all looks quiet. */
export async function trailProblem(aws: Aws, region: string): Promise<string | undefined> {
  const sdk = await import('@aws-sdk/client-cloudtrail');
  const { trailList = [] } = await calling('cloudtrail:DescribeTrails', () =>
    aws.client(sdk.CloudTrailClient).send(new sdk.DescribeTrailsCommand({ includeShadowTrails: true })),
  );
  let anyLogging = false;
  for (const { TrailARN, IsMultiRegionTrail, IncludeGlobalServiceEvents } of trailList) {
    const client = aws.client(sdk.CloudTrailClient, parseArn(TrailARN)?.region);
    const { IsLogging } = await calling('cloudtrail:GetTrailStatus', () =>
      client.send(new sdk.GetTrailStatusCommand({ Name: TrailARN })),
    );
    const selectors = await calling('cloudtrail:GetEventSelectors', () =>
      client.send(new sdk.GetEventSelectorsCommand({ TrailName: TrailARN })),
    );
    if (!IsLogging || !selectsWrites(selectors)) continue;
    anyLogging = true;
    if (IncludeGlobalServiceEvents !== false && (IsMultiRegionTrail || region === partitionOf(region).homeRegion))
      return undefined;
  }
  return anyLogging
    ? 'no trail that covers this region also logs the global services, so changes to IAM may not be heard; make the trail multi-region'
    : `no trail is logging management writes in ${region}, so no change will be heard; deploy with -c createTrail=true`;
}
