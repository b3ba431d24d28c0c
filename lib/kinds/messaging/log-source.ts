import { api, arnOf } from '../api.js';

export const logs = api(async () => (await import('@aws-sdk/client-cloudwatch-logs')).CloudWatchLogs);
export const LOG_GROUP_ARN = arnOf('logs', 'log-group:*');
