import type { Kind } from '../kinds/kind.js';
import { applyCommands } from '../revert/apply-hint.js';
import type { Remedies, Remedy } from '../revert/remedy.js';
import { iso } from '../time.js';
import { possibleCauses } from './causes.js';
import { type Finding, type ShownDifference, shown } from './finding.js';
import type { Tracked, Watch } from './watch.js';

/** What is to be done about a watch's differences. */
export interface Advice {
  remedies: Remedies;
  dryRun: boolean;
  /** The approval that is on offer for the finding with this id. */
  approvalFor(finding: string): Finding['approval'];
}

function shownRemedy(remedy: Remedy, dryRun: boolean, now: number): ShownDifference['revert'] {
  if (remedy.mode !== 'enforce') return { mode: remedy.mode, ...remedy.refusal };
  return {
    mode: dryRun ? 'dry-run' : 'enforce',
    notBefore: remedy.notBefore > now ? iso(remedy.notBefore) : undefined,
  };
}

export function advised(
  kind: Kind,
  difference: Tracked,
  watch: Watch,
  { remedies, dryRun }: Advice,
  now: number,
): ShownDifference {
  const possible = difference.cause ? [] : possibleCauses(difference, watch.writes).map(({ write }) => write);
  const remedy = remedies.get(difference);
  return {
    ...shown(kind, difference),
    cause: difference.cause?.write,
    possibleCauses: possible.length > 0 ? possible.slice(-5) : undefined,
    revert: remedy && shownRemedy(remedy, dryRun, now),
  };
}

/** The applies that would put back what is not being reverted already. */
export function appliesFor(differences: readonly Tracked[], { remedies, dryRun }: Advice): Finding['apply'] {
  const left = differences.filter((difference) => dryRun || remedies.get(difference)?.mode !== 'enforce');
  const commands = applyCommands(left.flatMap(({ apply }) => apply?.targets ?? []));
  return commands.length > 0 ? commands : undefined;
}
