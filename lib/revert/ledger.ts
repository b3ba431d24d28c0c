import type { Item } from '../kinds/kind.js';
import type { Risk } from '../risk.js';
import { rowKey, splitKey } from '../store/keys.js';
import type { Table } from '../store/table.js';
import type { Guarded } from '../store/update.js';
import type { Write } from '../trail/record.js';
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

export interface Removal {
  setting: string;
  item: Item;
  risk: Risk;
  by?: Write;
}

/** One go at reverting. It has no outcome while it is under way. */
export interface Attempt extends Omit<RevertReport, 'outcome'>, Partial<Pick<RevertReport, 'outcome'>> {
  finding: string;
  startedAt: number;
  /** Event ids of the writes that it undoes. */
  causes: string[];
  /** Set once it is past the guards. */
  goal?: Goal;
  /** The added items that it sets out to take away. */
  removed?: Removal[];
  /** Those that it left alone, since a read showed that they widen access and the approval did not say so. */
  widening?: { setting: string; key: string }[];
  /** When its last call was made. */
  writtenAt?: number;
  endedAt?: number;
}

/** The revert function's record of one resource. Its lease is what keeps two reverts apart. */
export interface Ledger {
  attempts: Attempt[];
  approvals: Approval[];
  /** Since when the next attempt has been held up: at all, and by what holds it now. */
  waiting?: {
    since: number;
    code: RefusalCode;
    codeSince: number;
    /** What it waits for, once that has lasted long enough to be told. */
    lasting?: string;
  };
  /** How many workers in a row have died on it. */
  deaths?: number;
}

/** Why an attempt cannot go ahead, and how long that may last before it is refused. */
export interface Hold extends Refusal {
  patience: number;
  /** What it waits for, in words. */
  subject?: string;
}

export function ledgerKey(watchKey: string): string {
  return rowKey('revert', splitKey(watchKey)[1]);
}

export async function ledgerOf(table: Table, watchKey: string): Promise<Ledger | undefined> {
  return (await table.get<Guarded<Ledger>>(ledgerKey(watchKey)))?.content;
}

export function touches(
  { changes }: { changes: readonly PlannedChange[] },
  { setting, key }: { setting: string; key: string },
): boolean {
  return changes.some((change) => change.setting === setting && change.key === key);
}
