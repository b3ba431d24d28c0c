import { type Digest, hash } from '../digest.js';
import type { Tracked, Watch } from '../drift/watch.js';
import { inMode, type Remedies } from './remedy.js';

/** Some differences that one approval puts back. */
export interface Offered {
  /** Names them, and the live values that it starts from. */
  plan: string;
  differences: Tracked[];
  widens?: true;
}

/**
 * What can be approved. Someone may have cut access off to contain the rest, so what widens is left out of the first offer,
 * unless there is nothing else. The last is always for everything.
 */
export function offersOf(
  remedies: Remedies,
  { reads }: Pick<Watch, 'reads'>,
  finding: string,
  digest: Digest,
): Offered[] {
  const all = inMode(remedies, 'enforce', 'approve');
  const narrow = all.filter((one) => !remedies.get(one)?.widens);
  const sets = narrow.length === all.length ? [all] : [narrow, all];
  return sets
    .filter((differences) => differences.length > 0)
    .map((differences) => {
      const marks = differences.map(({ setting, key, expected, actual }) =>
        digest([setting, key, expected?.value, actual?.value, reads[setting]?.fingerprint]),
      );
      const plan = hash([finding, ...marks.sort()].join()).slice(0, 10);
      return { plan, differences, widens: differences.length > narrow.length || undefined };
    });
}
