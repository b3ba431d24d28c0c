import { consoleLink } from '../aws/partition.js';
import { hash } from '../digest.js';
import type { Claim } from '../indexing/claims.js';
import { leadClaim } from '../indexing/intent.js';
import type { Kind } from '../kinds/kind.js';
import { atLeast, highest, worstFirst } from '../risk.js';
import { iso } from '../time.js';
import type { Write } from '../trail/record.js';
import { possibleCauses, undoingWrite } from './causes.js';
import { EXISTENCE, entryOf } from './compare.js';
import { type Ending, type Finding, type ShownDifference, shown } from './finding.js';
import { regionOf } from './observe.js';
import { type Watch, watchKey } from './watch.js';

const MAX_HISTORY = 50;

export interface Transition {
  finding?: Finding;
  /** Whether anyone should hear of it. */
  news: boolean;
}

function withEvent(finding: Finding, event: Finding['history'][number]['event'], now: number): Transition {
  const [first, ...rest] = [...finding.history, { time: iso(now), event }];
  return { finding: { ...finding, history: first ? [first, ...rest.slice(-MAX_HISTORY)] : [] }, news: true };
}

export function isOpen(finding: Finding | undefined): finding is Finding {
  return finding !== undefined && finding.stage !== 'closed';
}

export function closeFinding(finding: Finding | undefined, ending: Ending, now: number, endedBy?: Write): Transition {
  if (!isOpen(finding)) return { finding, news: false };
  return withEvent({ ...finding, stage: 'closed', ending, endedBy }, 'closed', now);
}

function actorsOf(differences: readonly ShownDifference[]): string[] {
  return differences.flatMap(({ cause }) => (cause ? (cause.actor.arn ?? cause.actor.name) : []));
}

/** Another edit by someone already named is news if it is serious, or as bad as the worst so far and not trivial. */
function isWorthTelling(before: Finding, after: Finding): boolean {
  const told = actorsOf(before.differences);
  if (actorsOf(after.differences).some((actor) => !told.includes(actor))) return true;
  const identity = ({ setting, expected, actual }: ShownDifference): string =>
    JSON.stringify([setting, expected, actual]);
  const known = before.differences.map(identity);
  return after.differences.some(
    (difference) =>
      !known.includes(identity(difference)) &&
      atLeast(difference.risk, atLeast(before.risk, 'high') ? 'high' : 'medium'),
  );
}

/** Opens or updates the finding for a watch that has reported differences. */
function reviseFinding(watch: Watch, { kind, claims, homeRegion, now }: Reading): Transition {
  const reported = worstFirst(watch.differences.filter((difference) => difference.reported));
  const differences = reported.map((difference): ShownDifference => {
    const possible = difference.cause ? [] : possibleCauses(difference, watch.writes).map(({ write }) => write);
    return {
      ...shown(kind, difference),
      cause: difference.cause?.write,
      possibleCauses: possible.length > 0 ? possible.slice(-5) : undefined,
    };
  });
  const before = isOpen(watch.finding) ? watch.finding : undefined;
  const lead = leadClaim(claims);
  const { id, account } = watch.resource;
  const region = regionOf(watch.resource, claims);
  const risk = highest(differences.map((difference) => difference.risk));
  const finding: Finding = {
    id: before?.id ?? hash(watchKey(watch.resource) + now).slice(0, 12),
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
    history: before?.history ?? [],
  };
  if (!before) return withEvent(finding, 'opened', now);
  if (isWorthTelling(before, finding)) return withEvent(finding, 'updated', now);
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
}

/** What becomes of the finding when a check takes a watch from `before` to `after`. */
export function advanceFinding(before: Watch, after: Watch, reading: Reading): Transition {
  const { finding, differences } = after;
  if (differences.some(({ reported }) => reported)) return reviseFinding(after, reading);
  if (differences.some(({ succeedsReported }) => succeedsReported)) return { finding, news: false };
  return reading.stateAgreed
    ? closeFinding(finding, 'state-agrees', reading.now)
    : closeFinding(finding, 'undone', reading.now, undoingWrite(before));
}
