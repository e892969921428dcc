// To these aggregates a reading holds until its group's next one, also past the end of its window.
import { Kind } from '#core/scanner';
import { BITS, converting, literal, NUMBERS, type Evaluate } from '../rows/evaluate.js';
import { toDouble } from '../values/convert.js';
import { SECOND } from '../values/units.js';
import { float } from '../values/value.js';
import type { Aggregate, Carry, Folding, Partial } from './aggregate.js';

export const carriesOf = (aggregates: readonly Aggregate[]): Carry[] =>
  aggregates.flatMap((aggregate) => (aggregate.kind === 'fold' && aggregate.carry) || []);

/** No single row adds anything. `Held` makes a partial for each pane, whose extra is how long a value was known. */
const carried = (carry: Carry, resultOf: (partial: Partial) => number): Folding => ({
  kind: 'fold',
  name: 'sum',
  input: literal(null),
  carry: { ...carry, input: converting(carry.input, (value) => float(toDouble(value)), NUMBERS | BITS) },
  merge(earlier, later) {
    earlier.number += later.number;
    earlier.extra += later.extra;
  },
  finish: (partial) => (partial.count === 0 ? null : float(resultOf(partial))),
});

export const timeInState = (input: Evaluate, holdsFor: number): Folding =>
  carried({ input, holdsFor, isCounter: false }, ({ number }) => number / SECOND);

export const timeWeightedAverage = (input: Evaluate, holdsFor: number): Folding =>
  carried({ input, holdsFor, isCounter: false }, ({ number, extra }) => number / extra);

export const counterIncrease = (input: Evaluate, holdsFor: number): Folding =>
  carried({ input, holdsFor, isCounter: true }, ({ number }) => number);

/** This is a group's last reading. It adds up a pane in a partial, as it is given the next ones in the order of time. */
export class Held {
  value = 0;
  since = -Infinity;
  #start = -Infinity;

  constructor(
    private readonly carry: Carry,
    private readonly partial: Partial,
  ) {}

  /** After this time nothing is known. */
  get until(): number {
    return this.since + this.carry.holdsFor;
  }

  beginPane(start: number): void {
    const { partial } = this;
    this.#start = start;
    partial.kind = Kind.float;
    partial.count = partial.number = partial.extra = 0;
  }

  take(time: number, value: number): void {
    if (!this.carry.isCounter) this.holdTo(time);
    else {
      // A counter that has fallen began again at 0.
      if (time <= this.until) this.partial.number += value >= this.value ? value - this.value : Math.max(0, value);
      this.partial.count = 1;
    }
    this.value = value;
    this.since = time;
  }

  /**
   * A reading that has missed its window still tells what holds now. A counter loses nothing by waiting for its next.
   * Tells whether it has replaced the value.
   */
  takeLate(time: number, value: number): boolean {
    if (this.carry.isCounter || time < this.since) return false;
    this.value = value;
    this.since = time;
    return true;
  }

  holdTo(time: number): void {
    const { partial } = this;
    const start = Math.max(this.#start, this.since);
    const end = Math.min(time, this.until);
    if (end <= start) return;
    partial.count = 1;
    partial.extra += end - start;
    if (!this.carry.isCounter) partial.number += this.value * (end - start);
  }
}
