import type { Item } from './kind.js';
import { type Declared, from, type Live, type LiveReads, type Source } from './source.js';

/** Further reads about one resource, to tell AWS's own work from a person's. One that fails gives no evidence. */
export class Inquiry {
  /** Why a read failed, if one has. */
  fault?: string;

  constructor(
    private readonly reads: LiveReads,
    readonly id: string,
    readonly declared: () => Declared,
  ) {}

  /** What is gone, or could not be read, is left out. */
  async about<T>(source: Source<T>, ids: string[]): Promise<Map<string, T>> {
    const found = new Map<string, T>();
    for (const [id, reading] of await this.reads.ofOthers(source, ids)) {
      if (reading.status === 'read') found.set(id, reading.value);
      else if (reading.status === 'failed') this.fault ??= reading.reason;
    }
    return found;
  }
}

/**
 * As `from`, for a setting that AWS also writes. `weigh` marks the items that are its work, and may ask about other
 * resources through the `further` sources. It is left out where nothing is to be compared, as in the proof of a revert.
 */
export function withEvidence<T>(
  source: Source<T>,
  items: (value: T) => Item[],
  further: Source<unknown>[],
  weigh: (items: Item[], inquiry: Inquiry, value: T) => Promise<Item[]>,
): Live {
  const plain = from(source, items);
  const actions = [...new Set([source, ...further].flatMap((one) => one.actions))];
  return {
    source: { ...source, actions, resource: '*' },
    async read(reads, id, declared) {
      const reading = await plain.read(reads, id);
      const answer = (await reads.of(source)).get(id);
      if (!declared || reading.status !== 'read' || answer?.status !== 'read') return reading;
      return { status: 'read', value: await weigh(reading.value, new Inquiry(reads, id, declared), answer.value) };
    },
  };
}
