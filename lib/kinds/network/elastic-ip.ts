import { textOf } from '../../json.js';
import { exposure } from '../concerns.js';
import { part } from '../declare.js';
import type { Kind } from '../kind.js';
import { plainSettings } from '../plain.js';
import { given, networkKind } from './common.js';
import { filtered } from './reads.js';

const addresses = filtered(
  'allocation-id',
  // This call has no pages.
  async (client, Filters) => ({ ...(await client.describeAddresses({ Filters })), NextToken: undefined }),
  { call: 'DescribeAddresses', listOf: (page) => page.Addresses, idOf: (address) => address.AllocationId },
);

const setting = plainSettings('aws_eip', addresses);

export const elasticIp: Kind = networkKind({
  name: 'elastic-ip',
  label: 'Elastic IP address',
  types: ['aws_eip'],
  parts: { aws_eip_association: part('allocation_id') },
  prefix: 'eipalloc',
  idParameter: 'allocationId',
  otherTargets: (record) => given(record, 'associationId'),
  resourceType: 'elastic-ip',
  source: addresses,
  tagsOf: ({ Tags }) => Tags,
  creates: ['AllocateAddress'],
  deletes: ['ReleaseAddress'],
  settings: {
    // Putting it back would give the association an id that state does not know.
    network_interface: setting({
      label: 'association',
      attribute: { aws_eip: 'network_interface', aws_eip_association: 'network_interface_id' },
      // A NAT gateway or load balancer takes an address after its entry is written, so only one on an instance counts.
      stated: (id, entry) => ('instance' in entry && !textOf(entry.instance) ? undefined : textOf(id)),
      live: ({ NetworkInterfaceId }) => NetworkInterfaceId,
      writes: ['AssociateAddress', 'DisassociateAddress'],
      concern: exposure('high', 'Traffic to this public address now reaches something else.'),
    }),
  },
  console: 'ec2',
  page: 'ElasticIpDetails:AllocationId',
});
