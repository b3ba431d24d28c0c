import { refusal } from '../../revert/refusal.js';
import { judged } from '../../risk.js';
import { ec2 } from '../api.js';
import { exposure } from '../concerns.js';
import { attribute, part, replaces } from '../declare.js';
import type { Kind } from '../kind.js';
import { plainSettings } from '../plain.js';
import { eachItem, unlessDone } from '../restore.js';
import { from } from '../source.js';
import { granting, idItems, idsIn, networkKind } from './common.js';
import { filtered, named } from './reads.js';

const internetGateways = filtered(
  'internet-gateway-id',
  (client, Filters, NextToken) => client.describeInternetGateways({ Filters, NextToken }),
  { call: 'DescribeInternetGateways', listOf: (page) => page.InternetGateways, idOf: (one) => one.InternetGatewayId },
);

const attachment = plainSettings(
  ['aws_internet_gateway', 'aws_internet_gateway_attachment'],
  internetGateways,
)({
  label: 'VPC attachment',
  attribute: 'vpc_id',
  live: ({ Attachments = [] }) => Attachments.find(({ State }) => !State?.startsWith('detach'))?.VpcId,
  writes: ['AttachInternetGateway', 'DetachInternetGateway'],
  concern: exposure('high', 'A VPC that its code does not connect to the internet can now be routed to it.'),
});

export const internetGateway: Kind = networkKind({
  name: 'internet-gateway',
  label: 'internet gateway',
  types: ['aws_internet_gateway'],
  parts: { aws_internet_gateway_attachment: part('internet_gateway_id') },
  prefix: 'igw',
  idParameter: 'internetGatewayId',
  resourceType: 'internet-gateway',
  source: internetGateways,
  tagsOf: ({ Tags }) => Tags,
  creates: ['CreateInternetGateway'],
  deletes: ['DeleteInternetGateway'],
  settings: {
    vpc_id: {
      ...attachment,
      restore: eachItem(
        granting('AttachInternetGateway', 'internet-gateway', 'vpc'),
        async (target, { expected }) =>
          unlessDone(
            (await ec2(target)).attachInternetGateway({ InternetGatewayId: target.id, VpcId: String(expected?.value) }),
            'Resource.AlreadyAssociated',
          ),
        {
          widens: () => true,
          refuse: ({ actual }) =>
            actual && refusal('not-revertible', 'Detaching it would cut a whole VPC off from the internet.'),
        },
      ),
    },
  },
  page: 'InternetGateway:internetGatewayId',
});

/** It has nothing to change but its tags, so what matters is that it exists. */
export const egressOnlyGateway: Kind = networkKind({
  name: 'egress-only-internet-gateway',
  label: 'egress-only internet gateway',
  types: ['aws_egress_only_internet_gateway'],
  prefix: 'eigw',
  idParameter: 'egressOnlyInternetGatewayId',
  resourceType: 'egress-only-internet-gateway',
  source: named(
    (client, EgressOnlyInternetGatewayIds, NextToken) =>
      client.describeEgressOnlyInternetGateways({ EgressOnlyInternetGatewayIds, NextToken }),
    {
      call: 'DescribeEgressOnlyInternetGateways',
      listOf: (page) => page.EgressOnlyInternetGateways,
      idOf: (one) => one.EgressOnlyInternetGatewayId,
    },
  ),
  tagsOf: ({ Tags }) => Tags,
  creates: ['CreateEgressOnlyInternetGateway'],
  deletes: ['DeleteEgressOnlyInternetGateway'],
  settings: {},
  page: 'EgressOnlyInternetGatewayDetails:egressOnlyInternetGatewayId',
});

const natGateways = filtered(
  'nat-gateway-id',
  (client, Filter, NextToken) => client.describeNatGateways({ Filter, NextToken }),
  {
    call: 'DescribeNatGateways',
    listOf: (page) => page.NatGateways?.filter(({ State = '' }) => !/^(delet|failed)/.test(State)),
    idOf: (one) => one.NatGatewayId,
  },
);

const secondaryAddresses = idsIn('secondary_allocation_ids');

export const natGateway: Kind = networkKind({
  name: 'nat-gateway',
  label: 'NAT gateway',
  types: ['aws_nat_gateway'],
  parts: { aws_nat_gateway_eip_association: part('nat_gateway_id') },
  prefix: 'nat',
  idParameter: 'natGatewayId',
  resourceType: 'natgateway',
  source: natGateways,
  tagsOf: ({ Tags }) => Tags,
  creates: ['CreateNatGateway'],
  deletes: ['DeleteNatGateway'],
  settings: {
    // Taking an address away drops the connections that use it, so there is no restore.
    secondary_allocation_ids: {
      label: 'secondary address',
      parts: 'items',
      declared: {
        // A regional gateway gains and loses addresses by itself.
        aws_nat_gateway: attribute('secondary_allocation_ids', (_, gateway) =>
          gateway.availability_mode === 'regional' ? undefined : secondaryAddresses.items(gateway),
        ),
        aws_nat_gateway_eip_association: idsIn('allocation_id'),
      },
      live: from(natGateways, ({ NatGatewayAddresses: all = [], AvailabilityMode }) => {
        const held = all.filter(({ Status }) => Status !== 'failed' && Status !== 'disassociating');
        return AvailabilityMode === 'regional'
          ? idItems(held.map(({ AllocationId }) => AllocationId)).map((item) => ({ ...item, loose: true }))
          : idItems(
              held.filter(({ IsPrimary }) => all.length > 1 && !IsPrimary).map(({ AllocationId }) => AllocationId),
            );
      }),
      writes: { AssociateNatGatewayAddress: replaces, DisassociateNatGatewayAddress: replaces },
      judge: ({ actual }) =>
        actual
          ? judged('medium', 'Address added', "Traffic leaves from an address that others' allow lists may lack.")
          : judged('medium', 'Address removed', 'The gateway can hold fewer connections to one destination.'),
      secretRisk: 'medium',
      keysAreValues: true,
    },
  },
  page: 'NatGatewayDetails:natGatewayId',
});
