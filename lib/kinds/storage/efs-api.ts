import { api, arnOf } from '../api.js';
import type { Grant } from '../source.js';

export const efs = api(async () => (await import('@aws-sdk/client-efs')).EFS);

export function onFileSystems(...names: string[]): Grant {
  return {
    actions: names.map((name) => `elasticfilesystem:${name}`),
    resource: arnOf('elasticfilesystem', 'file-system/*'),
  };
}

/** EFS goes on describing a thing while it is being deleted. */
export function isGoing({ LifeCycleState }: { LifeCycleState?: string }): boolean {
  return LifeCycleState === 'deleting' || LifeCycleState === 'deleted';
}
