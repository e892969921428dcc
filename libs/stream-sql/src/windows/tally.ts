import { CELLS, type Tallying } from '../aggregates/tallying.js';
import { evaluateAll, laterCause, type Cause, type Evaluate, type Row } from '../run/row.js';
import type { Run } from '../run/stage.js';
import { keyOf, type Key } from '../values/compare.js';
import { WholeFloat, type Value } from '../values/value.js';
import type { Part } from './part.js';

/** A portion's worth of whole numbers up to this has a sum that a double holds. */
const LARGEST_WHOLE = 2 ** 31;
const [NO_VALUE, WHOLE, FLOAT] = [0, 1, 2];
/** A slot's cells begin with the times of its first and last rows. */
const TIMES = 2;

/** By one key after another, down to a slot. */
type Branch = Map<Key, Branch | number>;

/**
 * The first phase's parts, as slots in a column of numbers. As objects they would outlive the young heap,
 * and collecting that would cost more than reading the events.
 */
export class Tally {
  #cells = new Float64Array(0);
  readonly #width: number;
  #keys: Value[][] = [];
  #causes: Cause[] = [];
  readonly #spans = new Map<number, Branch>();
  #span = NaN;
  #branch: Branch | undefined;
  /** Of the row in hand, by aggregate. */
  readonly #values: Float64Array;
  readonly #kinds: Uint8Array;

  constructor(
    private readonly keys: readonly Evaluate[],
    private readonly aggregates: readonly Tallying[],
    private readonly run: Run,
  ) {
    this.#width = TIMES + CELLS * aggregates.length;
    this.#values = new Float64Array(aggregates.length);
    this.#kinds = new Uint8Array(aggregates.length);
  }

  get size(): number {
    return this.#keys.length;
  }

  /** Rows of one `span` fold. Returns false, and takes nothing, if a value is no plain number. */
  add(row: Row, time: number, span: number): boolean {
    if (!this.#read(row)) return false;
    const slot = this.#slotOf(row, time, span);
    const { aggregates } = this;
    const cells = this.#cells;
    let at = slot * this.#width;
    if (time < cells[at]!) cells[at] = time;
    if (time > cells[at + 1]!) cells[at + 1] = time;
    at += TIMES;
    for (let index = 0; index < aggregates.length; index++, at += CELLS) {
      if (this.#kinds[index] === NO_VALUE) continue;
      cells[at]!++;
      aggregates[index]!.add(cells, at, this.#values[index]!, this.#kinds[index] === FLOAT);
    }
    this.#causes[slot] = laterCause(this.#causes[slot]!, row.cause);
    return true;
  }

  /** Empties it, in the order of their first rows' coming. */
  takeParts(): Part[] {
    const cells = this.#cells;
    const parts = this.#keys.map((keys, slot): Part => {
      const start = slot * this.#width;
      const partials = this.aggregates.map((aggregate, index) => {
        const at = start + TIMES + index * CELLS;
        return cells[at] === 0 ? null : aggregate.partialAt(cells, at);
      });
      return { time: cells[start]!, last: cells[start + 1]!, keys, partials, cause: this.#causes[slot]! };
    });
    if (parts.length === 0) return parts;
    cells.fill(0, 0, parts.length * this.#width);
    [this.#keys, this.#causes, this.#span] = [[], [], NaN];
    this.#spans.clear();
    return parts;
  }

  #read(row: Row): boolean {
    const { aggregates } = this;
    for (let index = 0; index < aggregates.length; index++) {
      const { input, takesAny } = aggregates[index]!;
      const value = input(row, this.run);
      if (value === null || takesAny) {
        this.#kinds[index] = value === null ? NO_VALUE : WHOLE;
        continue;
      }
      const number = typeof value === 'number' ? value : value instanceof WholeFloat ? value.value : NaN;
      const isWhole = Number.isInteger(value);
      if (Number.isNaN(number) || (isWhole && Math.abs(number) > LARGEST_WHOLE)) return false;
      this.#values[index] = number;
      this.#kinds[index] = isWhole ? WHOLE : FLOAT;
    }
    return true;
  }

  #slotOf(row: Row, time: number, span: number): number {
    const { keys, run } = this;
    if (span !== this.#span) this.#branch = branchIn(this.#spans, (this.#span = span));
    let branch = this.#branch!;
    let key: Key = null;
    for (let index = 0; index < keys.length; index++) {
      if (index > 0) branch = branchIn(branch, key);
      key = keyOf(keys[index]!(row, run), run.locale);
    }
    const known = branch.get(key) as number | undefined;
    if (known !== undefined) return known;
    branch.set(key, this.#keys.length);
    return this.#open(row, time);
  }

  #open(row: Row, time: number): number {
    const slot = this.#keys.push(evaluateAll(this.keys, row, this.run)) - 1;
    this.#causes.push(row.cause);
    const start = slot * this.#width;
    if (start === this.#cells.length) {
      const grown = new Float64Array(2 * start + this.#width);
      grown.set(this.#cells);
      this.#cells = grown;
    }
    this.#cells[start] = this.#cells[start + 1] = time;
    return slot;
  }
}

function branchIn(parent: Branch, key: Key): Branch {
  let branch = parent.get(key) as Branch | undefined;
  if (!branch) parent.set(key, (branch = new Map()));
  return branch;
}
