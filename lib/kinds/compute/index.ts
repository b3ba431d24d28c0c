import type { Kind } from '../kind.js';
import { autoScalingGroup } from './auto-scaling-group.js';
import { autoScalingSchedule } from './auto-scaling-schedule.js';
import { ecsCluster } from './ecs-cluster.js';
import { ecsService } from './ecs-service.js';
import { eksCluster } from './eks-cluster.js';
import { eksNodeGroup } from './eks-node-group.js';
import { instance } from './instance.js';
import { lambdaAlias } from './lambda-alias.js';
import { lambdaFunction } from './lambda-function.js';
import { lambdaInvokeConfig } from './lambda-invoke-config.js';
import { lambdaMapping } from './lambda-mapping.js';
import { lambdaUrl } from './lambda-url.js';
import { launchTemplate } from './launch-template.js';
import { volumeAttachment } from './volume-attachment.js';

export const compute: Kind[] = [
  lambdaFunction,
  lambdaAlias,
  lambdaUrl,
  lambdaMapping,
  lambdaInvokeConfig,
  instance,
  volumeAttachment,
  launchTemplate,
  autoScalingGroup,
  autoScalingSchedule,
  ecsCluster,
  ecsService,
  eksCluster,
  eksNodeGroup,
];
