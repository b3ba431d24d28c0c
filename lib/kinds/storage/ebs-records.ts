import { textsOf } from '../../json.js';
import { field, textsAt } from '../../trail/fields.js';
import { requestOf } from '../calls.js';
import type { Kind } from '../kind.js';

/** `created` is the call whose id is in its response, and whose request names only what it is made from. */
export function ebsTargets(parameter: string, prefix: string, created: string): Kind['targets'] {
  return (record) =>
    [
      ...textsOf(field(record.write.eventName === created ? record.response : requestOf(record), parameter)),
      ...textsAt(record.request.resourcesSet, 'resourceId'),
    ].filter((id) => id.startsWith(prefix));
}
