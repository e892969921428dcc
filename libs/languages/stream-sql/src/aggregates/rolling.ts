import type { Row, Surroundings } from '../run/row.js';
import { Queue } from '../state/queue.js';
import type { Value } from '../values/value.js';
import { mergeAny, resultOf, type Aggregate, type Folding } from './aggregate.js';

/** This is an aggregate over a window that moves. `block` is the time divided by the window's length, rounded down. */
export interface Rolling {
  enter(partial: unknown, block: number): void;
  /** The oldest partial goes. */
  leave(partial: unknown): void;
  result(block: number, row: Row, around: Surroundings): Value;
}

export function rollingOf(aggregate: Aggregate): Rolling {
  if (aggregate.kind === 'fold') return new RollingFold(aggregate);
  if (aggregate.kind === 'distinct') return new RollingDistinct();
  const partials = new Queue<unknown>();
  return {
    enter: (partial) => partials.push(partial),
    leave: () => void partials.shift(),
    result: (_, row, around) => resultOf(aggregate, partials.toArray(), row, around),
  };
}

/**
 * Two stacks, so that a partial is merged twice whatever the window's length, and nothing is subtracted.
 * They turn over by the clock, so a restored run adds floats in the same order as an unbroken one.
 */
class RollingFold implements Rolling {
  /** For each partial of the earlier block, oldest last, this has it merged with all after it in the block. */
  #totals: unknown[] = [];
  #earlier: unknown[] = [];
  #current: unknown[] = [];
  #currentTotal: unknown = null;
  #block = NaN;

  constructor(private readonly aggregate: Folding) {}

  enter(partial: unknown, block: number): void {
    if (block !== this.#block) this.#turnOver(block);
    this.#current.push(partial);
    this.#currentTotal = mergeAny(this.aggregate, this.#currentTotal, partial);
  }

  leave(): void {
    if (this.#totals.length === 0) this.#turnOver(NaN);
    this.#totals.pop();
    this.#earlier.pop();
  }

  result(block: number): Value {
    if (block !== this.#block) this.#turnOver(block);
    return this.aggregate.finish(mergeAny(this.aggregate, this.#totals.at(-1) ?? null, this.#currentTotal));
  }

  #turnOver(block: number): void {
    this.#block = block;
    if (this.#current.length === 0) return;
    let total: unknown = null;
    this.#earlier = this.#current.reverse().concat(this.#earlier);
    this.#totals = this.#earlier.map((partial) => (total = mergeAny(this.aggregate, partial, total)));
    [this.#current, this.#currentTotal] = [[], null];
  }
}

class RollingDistinct implements Rolling {
  readonly #counts = new Map<unknown, number>();

  enter(key: unknown): void {
    if (key !== null) this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
  }

  leave(key: unknown): void {
    const count = this.#counts.get(key) ?? 0;
    if (count > 1) this.#counts.set(key, count - 1);
    else this.#counts.delete(key);
  }

  result(): Value {
    return this.#counts.size;
  }
}
