import type { DescribeArchiveResponse, UpdateArchiveRequest } from '@aws-sdk/client-eventbridge';
import { textsOf } from '../../json.js';
import { arnOf } from '../api.js';
import { access, cosmetic } from '../concerns.js';
import { main } from '../declare.js';
import type { Kind } from '../kind.js';
import { plainSettings, type Update } from '../plain.js';
import { deletesData, readNow, restoredUnless } from '../restore.js';
import { oneByOne } from '../source.js';
import { jsonText, retention } from './common.js';
import { events } from './event-bus.js';

const ARCHIVE_ARN = arnOf('events', 'archive/*');

const archive = oneByOne<DescribeArchiveResponse>(
  { actions: ['events:DescribeArchive'], resource: ARCHIVE_ARN },
  'ResourceNotFoundException',
  async (aws, ArchiveName, region) => (await events({ aws, region })).describeArchive({ ArchiveName }),
);

const update: Update<Partial<UpdateArchiveRequest>> = {
  event: 'UpdateArchive',
  grants: [{ actions: ['events:UpdateArchive'], resource: ARCHIVE_ARN }],
  async send(target, patch) {
    const { Description, EventPattern, RetentionDays, KmsKeyIdentifier } = await readNow(archive, target);
    const kept = { Description, EventPattern, RetentionDays, KmsKeyIdentifier };
    return (await events(target)).updateArchive({ ...kept, ...patch, ArchiveName: target.id });
  },
};

// UpdateArchive can clear what it is not given, so naming the archive is enough to touch a setting.
const setting = plainSettings('aws_cloudwatch_event_archive', archive, update);

export const eventArchive: Kind = {
  name: 'event-archive',
  label: 'EventBridge archive',
  service: 'events',
  regional: true,
  entries: { aws_cloudwatch_event_archive: main('name') },
  targets: ({ request }) => textsOf(request.archiveName),
  creates: ['CreateArchive'],
  deletes: ['DeleteArchive'],
  settings: {
    retention_days: restoredUnless(
      setting({
        label: 'retention limit',
        attribute: 'retention_days',
        stated: (days) => Number(days) || null,
        live: ({ RetentionDays }) => RetentionDays || null,
        parameter: ['archiveName', 'retentionDays'],
        concern: retention('medium', 'events'),
        put: (days) => ({ RetentionDays: Number(days ?? 0) }),
      }),
      (change) => deletesData(change, 0),
    ),
    event_pattern: setting({
      label: 'event pattern',
      attribute: 'event_pattern',
      stated: (pattern) => jsonText(pattern) ?? null,
      live: ({ EventPattern }) => jsonText(EventPattern),
      parameter: ['archiveName', 'eventPattern'],
      concern: access('medium', 'It keeps other events than its code says, so a replay may lack some.'),
      put: (pattern) => ({ EventPattern: String(pattern ?? '') }),
    }),
    description: setting({
      label: 'description',
      attribute: 'description',
      live: ({ Description }) => Description,
      parameter: ['archiveName', 'description'],
      concern: cosmetic,
      put: (text) => ({ Description: String(text ?? '') }),
    }),
  },
  consolePath: (id, region) => `events/home?region=${region}#/archive/${encodeURIComponent(id)}`,
};
