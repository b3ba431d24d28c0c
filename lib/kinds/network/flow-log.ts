import type { Kind } from '../kind.js';
import { networkKind } from './common.js';
import { filtered } from './reads.js';

/** AWS has no call that edits a flow log. The only way to stop or redirect one is to delete it. */
export const flowLog: Kind = networkKind({
  name: 'flow-log',
  label: 'flow log',
  types: ['aws_flow_log'],
  prefix: 'fl',
  idParameter: 'flowLogId',
  resourceType: 'vpc-flow-log',
  source: filtered('flow-log-id', (client, Filter, NextToken) => client.describeFlowLogs({ Filter, NextToken }), {
    call: 'DescribeFlowLogs',
    listOf: (page) => page.FlowLogs,
    idOf: (log) => log.FlowLogId,
  }),
  tagsOf: ({ Tags }) => Tags,
  creates: ['CreateFlowLogs'],
  deletes: ['DeleteFlowLogs'],
  settings: {},
  // A flow log has no page of its own.
  page: 'vpcs:search',
});
