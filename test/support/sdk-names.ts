import { iamActionOf } from '../../lab/iam-names.js';

/** Calls whose CloudTrail event is not named after them. */
const EVENTS = {
  's3:PutPublicAccessBlock': 'PutBucketPublicAccessBlock',
  's3:DeletePublicAccessBlock': 'DeleteBucketPublicAccessBlock',
};

/** `renamed` gives `[IAM action, CloudTrail event]` for more calls, by `service:Operation`. */
export function actionOf({ service, operation }, renamed = {}) {
  const [action] = renamed[`${service}:${operation}`] ?? [];
  return action ? iamActionOf(service, '') + action : iamActionOf(service, operation);
}

function lowerCased(value) {
  if (Array.isArray(value)) return value.map(lowerCased);
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [key[0].toLowerCase() + key.slice(1), lowerCased(inner)]),
  );
}

/** Roughly what CloudTrail logs for a call: its parameters, with the first letter of each name in lower case. */
export function loggedFor({ service, operation, input }, renamed = {}) {
  const { bucket, resources, ...request } = lowerCased(input);
  const resourcesSet = service === 'ec2' && resources && { items: resources.map((resourceId) => ({ resourceId })) };
  return {
    call: `${service}:${renamed[`${service}:${operation}`]?.[1] ?? EVENTS[`${service}:${operation}`] ?? operation}`,
    request: JSON.parse(
      JSON.stringify({ ...request, bucketName: bucket, ...(resourcesSet ? { resourcesSet } : { resources }) }),
    ),
  };
}
