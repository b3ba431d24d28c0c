import type { Actor } from '../trail/actor.js';

export interface Approver {
  /** The sender's principal id, which SQS records: `AIDA…` for a user, `AROA…:SESSION` for a role. */
  id: string;
  /** What the command said its caller's ARN was. Nothing is decided by it. */
  statedArn?: string;
}

/** What `drift-responder approve` puts on the queue. */
export interface ApprovalMessage {
  approve: string;
  /** The row that holds the finding. */
  key: string;
  plan: string;
  arn?: string;
}

export interface Approval {
  /** The message's id, which tells a redelivery from a second approval. */
  id: string;
  finding: string;
  plan: string;
  by: Approver;
}

/**
 * Whether the approver may be the person who made a change. Anyone who can assume an ordinary role can choose a new
 * session name, so there the role decides. Identity Center sets the name itself.
 */
export function mayBeSamePerson({ id }: Approver, { principalId, role, arn }: Actor): boolean {
  if (principalId === undefined) return true;
  const [approverPrincipal, approverSession] = id.split(':');
  const [principal, session = arn?.split('/').at(-1)] = principalId.split(':');
  const isSharedFairly = role?.includes(':role/aws-reserved/sso.amazonaws.com/') === true;
  const isSameName = approverSession !== undefined && approverSession.toLowerCase() === session?.toLowerCase();
  return isSameName || (approverPrincipal === principal && !isSharedFairly);
}
