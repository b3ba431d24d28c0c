import { textOf, textsOf } from '../../json.js';
import { judged } from '../../risk.js';
import { byId, ec2, everyPage } from '../api.js';
import { attribute, main, replaces } from '../declare.js';
import type { Item, Kind } from '../kind.js';
import { batched, from } from '../source.js';

const volumes = batched({ actions: ['ec2:DescribeVolumes'], resource: '*' }, 200, async (aws, ids, region) => {
  const { paginateDescribeVolumes } = await import('@aws-sdk/client-ec2');
  const pages = paginateDescribeVolumes(
    { client: await ec2({ aws, region }), pageSize: 500 },
    { Filters: [{ Name: 'volume-id', Values: ids }] },
  );
  return byId(await everyPage(pages, (page) => page.Volumes), ({ VolumeId }) => VolumeId);
});

/** EC2 takes a device's name with or without its folder. */
function attachment(instance = '', device = ''): Item {
  return { key: instance, value: device.replace(/^\/dev\//, ''), text: [`${instance} as ${device}`] };
}

/** Its id is the volume's, so that a volume that turns up on another instance is seen. */
export const volumeAttachment: Kind = {
  name: 'volume-attachment',
  label: 'attached volume',
  service: 'ec2',
  regional: true,
  entries: { aws_volume_attachment: main('volume_id') },
  targets: ({ request }) => textsOf(request.volumeId),
  creates: [],
  deletes: [],
  settings: {
    // Moving a disk under a running system can corrupt it, so it is never put back.
    instance_id: {
      label: 'attachment',
      parts: 'whole',
      declared: {
        aws_volume_attachment: attribute('instance_id', (id, all) => [attachment(textOf(id), textOf(all.device_name))]),
      },
      live: from(volumes, ({ Attachments = [] }) =>
        Attachments.filter(({ State }) => State !== 'detached' && State !== 'detaching').map(({ InstanceId, Device }) =>
          attachment(InstanceId, Device),
        ),
      ),
      writes: { AttachVolume: replaces, DetachVolume: replaces },
      judge({ expected, actual }) {
        if (!actual) return judged('high', 'Volume detached', 'The instance has lost the data on it.');
        return expected
          ? judged('medium', 'Volume attached as another device', 'The instance may not find it when it next starts.')
          : judged('high', 'Volume attached to another instance', 'Whoever uses that instance can read its data.');
      },
      secretRisk: 'high',
    },
  },
  consolePath: (id, region) => `ec2/home?region=${region}#VolumeDetails:volumeId=${encodeURIComponent(id)}`,
};
