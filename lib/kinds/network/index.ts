import type { Kind } from '../kind.js';
import { elasticIp } from './elastic-ip.js';
import { endpoint } from './endpoint.js';
import { flowLog } from './flow-log.js';
import { egressOnlyGateway, internetGateway, natGateway } from './gateways.js';
import { networkAcl } from './network-acl.js';
import { networkInterface } from './network-interface.js';
import { peeringConnection } from './peering.js';
import { prefixList } from './prefix-list.js';
import { routeTable } from './route-table.js';
import { subnet } from './subnet.js';
import { vpc } from './vpc.js';

export const network: Kind[] = [
  vpc,
  subnet,
  routeTable,
  networkAcl,
  internetGateway,
  egressOnlyGateway,
  natGateway,
  peeringConnection,
  endpoint,
  flowLog,
  elasticIp,
  networkInterface,
  prefixList,
];
