import type { Kind } from '../kind.js';
import { cacheCluster } from './cache-cluster.js';
import { cacheUser } from './cache-user.js';
import { dbCluster } from './db-cluster.js';
import { dbInstance } from './db-instance.js';
import { cacheParameterGroup, dbClusterParameterGroup, dbParameterGroup } from './parameter-groups.js';
import { replicationGroup } from './replication-group.js';
import { dbClusterSnapshot, dbSnapshot } from './snapshots.js';
import { cacheSubnetGroup, dbSubnetGroup } from './subnet-groups.js';
import { dynamodbTable } from './table.js';

export const databases: Kind[] = [
  dbInstance,
  dbCluster,
  dbParameterGroup,
  dbClusterParameterGroup,
  dbSubnetGroup,
  dbSnapshot,
  dbClusterSnapshot,
  dynamodbTable,
  cacheCluster,
  replicationGroup,
  cacheParameterGroup,
  cacheSubnetGroup,
  cacheUser,
];
