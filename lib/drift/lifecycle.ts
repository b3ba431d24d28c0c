import { consoleLink } from '../aws/partition.js';
import { hash } from '../digest.js';
import type { Claim } from '../indexing/claims.js';
import { leadClaim } from '../indexing/intent.js';
import type { Kind } from '../kinds/kind.js';
import type { RevertReport } from '../revert/ledger.js';
import { atLeast, highest, worstFirst } from '../risk.js';
import { DAY, iso } from '../time.js';
import type { Write } from '../trail/record.js';
import { type Advice, advised, appliesFor } from './advice.js';
import { undoingWrite } from './causes.js';
import { EXISTENCE, entryOf } from './compare.js';
import type { Ending, Finding, FindingEvent, ShownDifference } from './finding.js';
import { regionOf } from './observe.js';
import { type Tracked, type Watch, watchKey } from './watch.js';

const MAX_HISTORY = 50;
export const KEEP_CLOSED = 90 * DAY;

export interface Transition {
  finding?: Finding;
  /** Whether anyone should hear of it. */
  news: boolean;
}

export function recorded(finding: Finding, event: FindingEvent, now: number, revert?: RevertReport): Finding {
  const [first, ...rest] = [...finding.history, { time: iso(now), event, revert }];
  return { ...finding, history: first ? [first, ...rest.slice(-MAX_HISTORY)] : [] };
}

function withEvent(finding: Finding, event: FindingEvent, now: number): Transition {
  return { finding: recorded(finding, event, now), news: true };
}

export function isOpen(finding: Finding | undefined): finding is Finding {
  return finding !== undefined && finding.stage !== 'closed';
}

export function closeFinding(finding: Finding | undefined, ending: Ending, now: number, endedBy?: Write): Transition {
  if (!isOpen(finding)) return { finding, news: false };
  const differences = finding.differences.map((difference) => ({ ...difference, revert: undefined }));
  const over = { stage: 'closed', approval: undefined, apply: undefined } as const;
  return withEvent({ ...finding, ...over, differences, ending, endedBy }, 'closed', now);
}

function identityOf({ setting, expected, actual }: ShownDifference): string {
  return JSON.stringify([setting, expected, actual]);
}

function actorsOf(differences: readonly ShownDifference[]): string[] {
  return differences.flatMap(({ cause }) => (cause ? (cause.actor.arn ?? cause.actor.name) : []));
}

/** Another edit by someone already named is news if it is serious, or as bad as the worst so far and not trivial. */
function isWorthTelling(before: Finding, after: Finding): boolean {
  const told = actorsOf(before.differences);
  if (actorsOf(after.differences).some((actor) => !told.includes(actor))) return true;
  const known = before.differences.map(identityOf);
  return after.differences.some(
    (difference) =>
      !known.includes(identityOf(difference)) &&
      atLeast(difference.risk, atLeast(before.risk, 'high') ? 'high' : 'medium'),
  );
}

/** Nobody can approve what they have not been told of.  */
function isNewlyOffered(before: Finding, after: Finding): boolean {
  const offered = ({ differences }: Finding): string[] =>
    differences.flatMap((difference) => (difference.revert?.mode === 'approve' ? identityOf(difference) : []));
  return offered(after).some((one) => !offered(before).includes(one));
}

/** Opens or updates the finding for a watch that has reported differences. */
function reviseFinding(watch: Watch, { kind, claims, homeRegion, now, advice }: Reading): Transition {
  const reported = worstFirst(watch.differences.filter((difference) => difference.reported));
  const differences = reported.map((difference) => advised(kind, difference, watch, advice, now));
  const before = isOpen(watch.finding) ? watch.finding : undefined;
  const lead = leadClaim(claims);
  const { id, account } = watch.resource;
  const region = regionOf(watch.resource, claims);
  const risk = highest(differences.map((difference) => difference.risk));
  const findingId = before?.id ?? hash(watchKey(watch.resource) + now).slice(0, 12);
  const finding: Finding = {
    id: findingId,
    status: reported.some(({ setting }) => setting === EXISTENCE) ? 'deleted' : 'changed',
    stage: differences.every(({ absorbed }) => absorbed) ? 'absorbed' : 'open',
    risk,
    peakRisk: highest([risk, before?.peakRisk ?? 'low']),
    resource: {
      label: kind.label,
      id,
      name: lead?.name,
      account,
      region,
      link: consoleLink(region ?? homeRegion, kind.consolePath(id, region ?? homeRegion)),
    },
    entry: lead && entryOf(lead),
    differences,
    approval: advice.approvalFor(findingId),
    apply: appliesFor(reported, advice),
    history: before?.history ?? [],
  };
  if (!before) return withEvent(finding, 'opened', now);
  if (isWorthTelling(before, finding) || isNewlyOffered(before, finding)) return withEvent(finding, 'updated', now);
  const absorbedIn = ({ differences: all }: Finding): number => all.filter(({ absorbed }) => absorbed).length;
  return absorbedIn(finding) > absorbedIn(before) ? withEvent(finding, 'absorbed', now) : { finding, news: false };
}

export interface Reading {
  kind: Kind;
  claims: readonly Claim[];
  homeRegion: string;
  now: number;
  /** Whether a reported difference ended because state changed. */
  stateAgreed: boolean;
  advice: Advice;
  /** A revert is under way, and its outcome will say how the finding ended. */
  awaitsOutcome: boolean;
}

/** What becomes of the finding when a check takes a watch from `before` to `after`. */
export function advanceFinding(before: Watch, after: Watch, reading: Reading): Transition {
  const { finding, differences } = after;
  if (differences.some(({ reported }) => reported)) return reviseFinding(after, reading);
  if (reading.awaitsOutcome || differences.some(({ succeedsReported }) => succeedsReported))
    return { finding, news: false };
  const wasReverted =
    finding?.history.at(-1)?.event === 'reverted' && !before.differences.some(({ reported }) => reported);
  if (wasReverted) return closeFinding(finding, 'reverted', reading.now);
  const isOvertaken = ({ setting, key, reported }: Tracked): boolean =>
    reported === true && differences.some((other) => other.byDesign && other.setting === setting && other.key === key);
  if (before.differences.some(isOvertaken)) return closeFinding(finding, 'overtaken', reading.now);
  return reading.stateAgreed
    ? closeFinding(finding, 'state-agrees', reading.now)
    : closeFinding(finding, 'undone', reading.now, undoingWrite(before));
}
