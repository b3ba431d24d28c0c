import type { Kind } from '../kinds/kind.js';
import { applyCommands } from '../revert/apply-hint.js';
import type { Remedies, Remedy } from '../revert/remedy.js';
import { iso } from '../time.js';
import { authorsOf } from './authors.js';
import { possibleCauses } from './causes.js';
import { type Finding, type ShownDifference, shown } from './finding.js';
import type { Tracked, Watch } from './watch.js';

/** What is to be done about a watch's differences. */
export interface Advice {
  remedies: Remedies;
  dryRun: boolean;
  /** What a guard makes the automatic ones wait for. */
  heldBy?: string;
  /** The revert function has been waiting for that for a while. */
  hasLasted?: boolean;
  /** The approvals that are on offer for the finding with this id. */
  offersFor(finding: string): Pick<Finding, 'approval' | 'wideningApproval'>;
}

function shownRemedy(remedy: Remedy, { dryRun, heldBy }: Advice, now: number): ShownDifference['revert'] {
  if (remedy.mode !== 'enforce') return { mode: remedy.mode, ...remedy.refusal, widens: remedy.widens };
  const isEarly = remedy.notBefore > now;
  return {
    mode: dryRun ? 'dry-run' : 'enforce',
    notBefore: isEarly ? iso(remedy.notBefore) : undefined,
    waitsFor: heldBy ?? (isEarly ? remedy.waitsFor : undefined),
    widens: remedy.widens,
  };
}

export function advised(kind: Kind, difference: Tracked, watch: Watch, advice: Advice, now: number): ShownDifference {
  const possible = difference.cause ? [] : possibleCauses(difference, watch.writes).map(({ write }) => write);
  const remedy = advice.remedies.get(difference);
  const [cause, ...contributors] = authorsOf(difference);
  return {
    ...shown(kind, difference),
    cause,
    contributors: contributors.length > 0 ? contributors : undefined,
    possibleCauses: possible.length > 0 ? possible.slice(-5) : undefined,
    revert: remedy && shownRemedy(remedy, advice, now),
  };
}

/** The applies that would put back what is not being reverted already. */
export function appliesFor(differences: readonly Tracked[], { remedies, dryRun }: Advice): Finding['apply'] {
  const left = differences.filter((difference) => dryRun || remedies.get(difference)?.mode !== 'enforce');
  const commands = applyCommands(left.flatMap(({ apply }) => apply?.targets ?? []));
  return commands.length > 0 ? commands : undefined;
}
