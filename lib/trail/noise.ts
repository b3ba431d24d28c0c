import { parseCall } from './call.js';
import type { TrailRecord } from './record.js';

/** Logged as management writes, in bulk, but no configuration changes. The rule pattern drops these by name. */
export const NOISIEST_CALLS: readonly string[] = [
  'AssumeRole',
  'AssumeRoleWithSAML',
  'AssumeRoleWithWebIdentity',
  'BackupJobCompleted',
  'CompleteLayerUpload',
  'CreateDataChannel',
  'CreateGrant',
  'CreateLogStream',
  'CreateSession',
  'CreateToken',
  'InitiateLayerUpload',
  'OpenDataChannel',
  'PutEvaluations',
  'PutImage',
  'PutInventory',
  'PutComplianceItems',
  'RegisterManagedInstance',
  'ResumeSession',
  'RunTask',
  'SendCommand',
  'SendHeartBeat',
  'SendSSHPublicKey',
  'StartBuild',
  'StartExecution',
  'StartQuery',
  'StartQueryExecution',
  'StartSession',
  'SubmitContainerStateChange',
  'SubmitTaskStateChange',
  'TerminateSession',
  'UpdateInstanceAssociationStatus',
  'UpdateInstanceInformation',
  'UploadLayerPart',
];

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

/** `readOnly` is optional, so reads are known by name too. */
const READING_VERBS = words(`check describe discover download estimate filter get head list lookup preview query scan
  search select view`);

/** Calls that use a resource. */
const USING_VERBS = words(`acknowledge assume authenticate complete converse decrypt detect encrypt evaluate execute
  export federate forgot generate initiate invoke logout notify poll purge receive record report resend respond retry
  send sign signal simulate submit test transact validate`);

/** What passes through a resource or runs on it, as the last word of a call's name. */
const PASSING_NOUNS = words(`assessment build command completion credential evaluation execution finding heartbeat
  ingestion invalidation invocation item login message object query run scan session statement token upload`);

/** Only starting or stopping these is use; `CreateJob` defines one. */
const RUNNABLE_NOUNS = words('job task crawler export refresh automation tail');

/** Names that the general rules get wrong. */
const ALWAYS_CONFIGURATION =
  /NamedQuery|QueryDefinition|ScheduledQuery|PreparedStatement|Service(Specific)?Credential|SourceCredential/;
const ALWAYS_USE =
  /^(Publish(Batch)?|Put(Events|LogEvents|MetricData|Record|Records|RecordBatch|TraceSegments|JobSuccessResult|JobFailureResult|ApprovalResult)|Verify(Mac|SoftwareToken)?|ReEncrypt|BatchDeleteImage|ChangePassword|SetAlarmState|DeleteLogStream|(Create|Delete)ChangeSet|CreatePresigned\w+|(De)?[Rr]egisterContainerInstance)$/;
const SESSION_SERVICES = words(
  'sts signin sso-oauth sso-oidc ssmmessages ec2messages cloudshell sqlworkbench rds-data redshift-data support',
);

export type Harmless = 'failed' | 'read-only' | 'not-configuration';

/** Why a record cannot have changed any configuration, if so. */
export function whyHarmless({ write, failed, readOnly, managementCall }: TrailRecord): Harmless | undefined {
  if (failed) return 'failed';
  const { name, verb, nouns } = parseCall(write.eventName);
  if (readOnly || READING_VERBS.has(verb)) return 'read-only';
  if (!managementCall || SESSION_SERVICES.has(write.service) || NOISIEST_CALLS.includes(name))
    return 'not-configuration';
  if (ALWAYS_CONFIGURATION.test(name) || name === 'ExecuteChangeSet') return undefined;
  const noun = nouns.at(-1) ?? '';
  const runs = ['start', 'stop', 'cancel'].includes(verb) && RUNNABLE_NOUNS.has(noun);
  return ALWAYS_USE.test(name) || USING_VERBS.has(verb) || PASSING_NOUNS.has(noun) || runs
    ? 'not-configuration'
    : undefined;
}
