import type { Kind } from '../kind.js';
import { distribution } from './distribution.js';
import { healthCheck } from './health-check.js';
import { ipSet } from './ip-set.js';
import { listener } from './listener.js';
import { listenerRule } from './listener-rule.js';
import { loadBalancer } from './load-balancer.js';
import { originAccessControl } from './origin-access-control.js';
import { record } from './record.js';
import { targetGroup } from './target-group.js';
import { webAcl } from './web-acl.js';
import { webAclAssociation } from './web-acl-association.js';
import { webAclLogging } from './web-acl-logging.js';
import { zone } from './zone.js';

export const edge: Kind[] = [
  loadBalancer,
  listener,
  listenerRule,
  targetGroup,
  zone,
  record,
  healthCheck,
  webAcl,
  webAclAssociation,
  webAclLogging,
  ipSet,
  distribution,
  originAccessControl,
];
