import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { ECS } from '@aws-sdk/client-ecs';
import { EKS } from '@aws-sdk/client-eks';
import { Lambda } from '@aws-sdk/client-lambda';

export const lambda = ({ aws }) => aws.client(Lambda);
export const ec2 = ({ aws }) => aws.client(EC2);
export const scaling = ({ aws }) => aws.client(AutoScaling);
export const ecs = ({ aws }) => aws.client(ECS);
export const eks = ({ aws }) => aws.client(EKS);

export const deleted = { refused: 'deleted' };

/** A case for a setting with no revert. `call` makes a change from a patch, which may be a function of the world. */
export function oneWay(summary, call, patch, original) {
  return [summary, call(patch), { refused: 'not-revertible', undo: call(original) }];
}

export const given = (patch, world) => (typeof patch === 'function' ? patch(world) : patch);
