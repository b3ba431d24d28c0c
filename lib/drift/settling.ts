import type { IndexStatus } from '../indexing/status.js';
import { HOUR, MINUTE } from '../time.js';

/** An apply uploads state at most every 20 seconds, and polls are a minute apart. */
export const SETTLE = 5 * MINUTE;
const LONGEST_WAIT = HOUR;
/** The wait ends only after a poll that began this late, in case the index has fallen behind. */
const POLLED_AFTER = 3 * MINUTE;

/**
 * When to look again for a state that explains something first seen at `since`. Undefined once the wait is over. Anyone
 * can claim Terraform's user agent, so the wait is always bounded.
 */
export function waitUntil(
  since: number,
  now: number,
  status: IndexStatus | undefined,
  applying = false,
): number | undefined {
  if (now < since + SETTLE) return since + SETTLE;
  const unsettled =
    applying || !status || status.locks?.some(({ until }) => !until) || status.polledAt < since + POLLED_AFTER;
  return unsettled && now < since + LONGEST_WAIT ? Math.min(now + MINUTE / 2, since + LONGEST_WAIT) : undefined;
}
