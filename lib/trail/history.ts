import { setTimeout as sleep } from 'node:timers/promises';
import type { Aws } from '../aws/clients.js';
import { calling } from '../aws/failure.js';
import { GLOBAL_SERVICES, partitionOf } from '../aws/partition.js';
import { messageOf } from '../errors.js';
import { unique } from '../lists.js';
import { DAY } from '../time.js';
import { type Found, tryRecord } from './files.js';

export const HISTORY_LENGTH = 90 * DAY;
/** LookupEvents allows two calls a second in each account and region. */
const CALL_INTERVAL = 550;

async function* regionHistory(aws: Aws, region: string, since: number): AsyncGenerator<Found[]> {
  const { CloudTrailClient, LookupEventsCommand } = await import('@aws-sdk/client-cloudtrail');
  let token: string | undefined;
  do {
    const pause = sleep(CALL_INTERVAL);
    const command = new LookupEventsCommand({
      LookupAttributes: [{ AttributeKey: 'ReadOnly', AttributeValue: 'false' }],
      StartTime: new Date(since),
      MaxResults: 50,
      NextToken: token,
    });
    const { Events = [], NextToken } = await calling('cloudtrail:LookupEvents', () =>
      aws.client(CloudTrailClient, region).send(command),
    );
    yield Events.map(({ EventId, CloudTrailEvent = '' }) =>
      tryRecord({ CloudTrailEvent }, `event ${EventId} in ${region}`),
    );
    token = NextToken;
    if (token) await pause;
  } while (token);
}

/** The writes in a region's event history, newest first, and then those of the global services. It needs no trail. */
export async function* readHistory(aws: Aws, region: string, since: number): AsyncGenerator<Found[]> {
  for (const from of unique([region, partitionOf(region).homeRegion])) {
    const isWanted = (found: Found): boolean =>
      from === region || !('record' in found) || GLOBAL_SERVICES.includes(found.record.write.service);
    try {
      for await (const page of regionHistory(aws, from, since)) yield page.filter(isWanted);
    } catch (error) {
      yield [{ place: `the event history of ${from}`, fault: messageOf(error) }];
    }
  }
}
