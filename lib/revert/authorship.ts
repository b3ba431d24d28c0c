import type { Digest } from '../digest.js';
import { goesItsWay, namesItem, possibleCauses, timeOf } from '../drift/causes.js';
import type { HeardWrite, Tracked } from '../drift/watch.js';
import type { Rule } from '../rules/rule.js';
import { isPerson } from '../trail/actor.js';

export function countsAsManual({ write, byDeployer }: HeardWrite, { origins = [] }: Rule): boolean {
  const { actor } = write;
  return (
    !byDeployer &&
    (isPerson(actor) ||
      origins.some((origin) => origin === (actor.program && actor.origin === 'cli' ? 'sdk' : actor.origin)))
  );
}

/**
 * Whether a person wrote the difference, and nothing else has touched it since. An apply that repeats a manual change
 * has adopted it, and a change that was undone and is back has another author.
 */
export function isPersonsLastWord(
  difference: Tracked,
  writes: readonly HeardWrite[],
  rule: Rule,
  digest: Digest,
): boolean {
  const { cause, setting } = difference;
  // Once the cause has aged out of `writes`, so has whatever came after it, and the record of any refusal.
  const isRemembered = writes.some(({ write }) => write.eventId === cause?.write.eventId);
  if (!cause || !isRemembered || !countsAsManual(cause, rule)) return false;
  // A call that replaces a whole setting repeats what earlier calls put there.
  const earlier = cause.effects[setting]?.does === 'replace' ? possibleCauses(difference, writes) : [];
  const since = writes.filter(
    (heard) =>
      timeOf(heard) >= timeOf(cause) &&
      (heard.effects[setting]?.does === 'replace' || namesItem(heard, difference, digest)),
  );
  const touching = [...earlier.filter(({ undone }) => !undone), ...since].filter(({ byReverter }) => !byReverter);
  return touching.every((heard) => countsAsManual(heard, rule) && goesItsWay(heard, difference));
}

/** The known writes that can have made the difference, or have repeated it since. There may be none. */
export function writesTouching(difference: Tracked, writes: readonly HeardWrite[], digest: Digest): HeardWrite[] {
  const { cause, setting, firstSeen } = difference;
  const mayTouch = (heard: HeardWrite): boolean => {
    const effect = heard.effects[setting];
    // A call that replaces the setting, or whose record names nothing, can have touched any item.
    return effect !== undefined && (effect.names.length === 0 || namesItem(heard, difference, digest));
  };
  const near = [...possibleCauses(difference, writes), ...writes.filter((heard) => timeOf(heard) >= firstSeen)];
  const touching = near.filter((heard) => mayTouch(heard) && !heard.byReverter && !heard.undone);
  return [...touching, ...(cause ? [cause] : [])];
}

export function isOnlyTouchedByPeople(
  difference: Tracked,
  writes: readonly HeardWrite[],
  rule: Rule,
  digest: Digest,
): boolean {
  return writesTouching(difference, writes, digest).every((heard) => countsAsManual(heard, rule));
}

/** Whether the cause's record shows this very difference. Otherwise a later write, not yet heard, may have made it. */
export function isShownByRecord({ cause, setting, key, expected, actual }: Tracked, digest: Digest): boolean {
  const effect = cause?.effects[setting];
  if (!effect || effect.does === 'replace') return false;
  return !actual || (!expected && effect.names.includes(digest(key)));
}
