import type { Claim } from '../indexing/claims.js';
import { leadClaim } from '../indexing/intent.js';
import type { Kind } from '../kinds/kind.js';
import { unique } from '../lists.js';
import type { WriteAlert } from '../notify/alert.js';
import { DAY, HOUR, MINUTE } from '../time.js';
import { CLOUDFORMATION } from '../trail/actor.js';
import { isDirect } from './causes.js';
import { entryOf } from './compare.js';
import type { Observation } from './observe.js';
import { SETTLE } from './settling.js';
import { type HeardWrite, planRead, type Watch } from './watch.js';

/** How long a passing fault, such as throttling or a stale index, may keep a write from being reported. */
const PATIENCE = SETTLE;

/** Tells who wrote where the result could not be compared, and plans another try. */
export function handleFailures(
  kind: Kind,
  watch: Watch,
  claims: readonly Claim[],
  failed: Observation['failed'],
  now: number,
  longestDelay = HOUR,
): { watch: Watch; alerts: WriteAlert[] } {
  if (failed.length === 0) return { watch: { ...watch, failingSince: undefined }, alerts: [] };
  const failingSince = watch.failingSince ?? now;
  const lead = leadClaim(claims);
  const alerts: WriteAlert[] = [];
  const writes = watch.writes.map((heard): HeardWrite => {
    const failures = failed.filter(({ name }) => name in heard.effects);
    if (heard.answered || heard.byDeployer || failures.length === 0) return heard;
    // Its notice waits for the stack to explain it.
    if (heard.write.actor.via === CLOUDFORMATION && failures.every(({ unresolved }) => unresolved))
      return { ...heard, answered: true };
    const mayPass = failures.every(({ transient }) => transient) || !isDirect(heard);
    if (mayPass && now - heard.heardAt < PATIENCE) return heard;
    const onlyTags = failures.every(({ name }) => kind.settings[name]?.secretRisk === 'low');
    alerts.push({
      type: 'write',
      cause: 'unchecked',
      risk: onlyTags ? 'low' : 'high',
      headline: `Change not checked (${heard.write.eventName})`,
      reason: `The result could not be compared with state, so it may be anything: ${unique(failures.map(({ reason }) => reason)).join('; ')}.`,
      write: heard.write,
      entries: lead ? [{ ...entryOf(lead), id: lead.id }] : [],
      parameters: [],
    });
    return { ...heard, answered: true };
  });
  const awaited = writes.some(({ answered, byDeployer }) => !answered && !byDeployer);
  const worthRetrying = now - failingSince < DAY && (writes.length > 0 || failed.some(({ transient }) => transient));
  const delay = awaited ? MINUTE : Math.min(longestDelay, Math.max(MINUTE, now - failingSince));
  const rereads =
    awaited || worthRetrying
      ? planRead(
          watch.rereads,
          now + delay,
          failed.map(({ name }) => name),
        )
      : watch.rereads;
  return { watch: { ...watch, writes, rereads, failingSince }, alerts };
}
