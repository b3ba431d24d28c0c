import { rowKey, splitKey } from '../store/keys.js';
import type { Table } from '../store/table.js';
import type { Guarded } from '../store/update.js';
import type { Approval, Approver } from './approval.js';
import type { Goal } from './carry-out.js';
import type { PlannedChange } from './plan.js';
import type { Refusal, RefusalCode } from './refusal.js';

/** How a revert ended, as people and other programs see it. */
export interface RevertReport {
  id: string;
  outcome: 'reverted' | 'refused' | 'failed' | 'dry-run';
  /** Absent for an automatic revert. */
  approvedBy?: Approver;
  /** In the order of their calls. `done` is set once AWS has accepted the call. */
  changes: (PlannedChange & { done?: true })[];
  /** Only for a refusal. */
  code?: RefusalCode;
  /** Why it was refused, or failed. */
  reason?: string;
}

/** One go at reverting. It has no outcome while it is under way. */
export interface Attempt extends Omit<RevertReport, 'outcome'>, Partial<Pick<RevertReport, 'outcome'>> {
  finding: string;
  startedAt: number;
  /** Event ids of the writes that it undoes. */
  causes: string[];
  /** Set once it is past the guards. */
  goal?: Goal;
  /** When its last call was made. */
  writtenAt?: number;
  endedAt?: number;
}

/** The revert function's record of one resource. Its lease is what keeps two reverts apart. */
export interface Ledger {
  attempts: Attempt[];
  approvals: Approval[];
  /** Since when the next attempt has been held up: at all, and by what holds it now. */
  waiting?: { since: number; code: RefusalCode; codeSince: number };
}

/** Why an attempt cannot go ahead, and how long that may last before it is refused. */
export interface Hold extends Refusal {
  patience: number;
}

export function ledgerKey(watchKey: string): string {
  return rowKey('revert', splitKey(watchKey)[1]);
}

export async function attemptsOn(table: Table, watchKey: string): Promise<Attempt[]> {
  return (await table.get<Guarded<Ledger>>(ledgerKey(watchKey)))?.content?.attempts ?? [];
}

export function touches(
  { changes }: { changes: readonly PlannedChange[] },
  { setting, key }: { setting: string; key: string },
): boolean {
  return changes.some((change) => change.setting === setting && change.key === key);
}
