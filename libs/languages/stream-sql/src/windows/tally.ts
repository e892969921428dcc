import type { Aggregate } from '../aggregates/aggregate.js';
import { COUNT, IS_FLOAT, partialAt, TOTALS, VALUE, type Tallying } from '../aggregates/tallying.js';
import { BLOCK_ROWS } from '../columns/block.js';
import { copied, isNumber, KIND, type Cells } from '../columns/cells.js';
import type { Codes } from '../columns/codes.js';
import { PASSES, UNSURE } from '../columns/column-filter.js';
import { FieldColumn } from '../columns/event-columns.js';
import { namesOf } from '../columns/forms-of-expressions.js';
import type { Inspected } from '../columns/inspected.js';
import { causeOf, laterCause, type Cause, type Evaluate } from '../run/row.js';
import type { Key } from '../values/compare.js';
import type { Value } from '../values/value.js';
import type { Part } from './part.js';

/** A portion's worth of whole numbers up to this has a sum that a double holds. */
const LARGEST_WHOLE = 2 ** 31;
/** A slot's numbers begin with these. */
const SPAN = 0;
const CODE = 1;
const FIRST_TIME = 2;
const LAST_TIME = 3;
const OFFSET = 4;
const HEAD = 5;
const KINDS = Object.keys(KIND).length;
const NO_SLOT = -1;

/** This tells which rows fold. */
export interface Folds {
  keyOf(keys: readonly Value[]): Key;
  /** When the part of a row with this time is due. */
  dueOf(time: number): number;
  /** Parts with equal spans and keys fold. */
  spanOf(due: number): number;
}

/** This holds the first phase's parts, as slots among numbers. A row finds its slot by the bytes of its keys. */
export class Tally {
  /** Gives nothing unless it groups by plain fields, and counts, adds or ranks such. */
  static of(keys: readonly Evaluate[], aggregates: readonly Aggregate[], folds: Folds): Tally | undefined {
    const keyNames = keys.map(namesOf);
    const tallied = aggregates.map((aggregate) => (aggregate.kind === 'fold' ? aggregate.tallying : undefined));
    const fits = keyNames.every((names) => names !== undefined) && tallied.every((each) => each !== undefined);
    return fits ? new Tally(keyNames, tallied, folds) : undefined;
  }

  readonly fields: readonly (readonly string[])[];
  readonly #width: number;
  readonly #keyColumns: readonly FieldColumn[];
  readonly #inputColumns: readonly (FieldColumn | undefined)[];
  /** For the block in hand, these have each row's cell, by key and by aggregate, and then its slot. */
  #keyCells: Int32Array[] = [];
  #inputCells: (Int32Array | undefined)[] = [];
  readonly #slots = new Int32Array(BLOCK_ROWS);

  /** These are listed by span. Keys that are spelt differently may be equal. */
  readonly #slotsByKey = new Map<number, Map<Key, number>>();
  /** For each code of keys, this has the last such row's slot. The slot itself tells whether that still holds. */
  #lastSlots = new Int32Array(0);
  #numbers = new Float64Array(0);
  #keys: Value[][] = [];
  /** A slot's cause is that of a block, with its own offset and sender. */
  #causes: Cause[] = [];
  #senders: (string | undefined)[] = [];

  private constructor(
    keys: readonly (readonly string[])[],
    private readonly aggregates: readonly Tallying[],
    private readonly folds: Folds,
  ) {
    this.fields = [...keys, ...aggregates.flatMap(({ names }) => (names ? [names] : []))];
    this.#width = HEAD + TOTALS * aggregates.length;
    this.#keyColumns = keys.map((names) => new FieldColumn(names));
    this.#inputColumns = aggregates.map(({ names }) => names && new FieldColumn(names));
  }

  get size(): number {
    return this.#keys.length;
  }

  /** Makes the rows unsure whose values it cannot take. */
  inspect({ columns, verdicts }: Inspected): void {
    const { cells, start, end } = columns;
    this.#keyCells = this.#keyColumns.map((column) => column.in(columns));
    this.#inputCells = this.#inputColumns.map((column) => column?.in(columns));
    const check = (own: Int32Array, needsNumber: boolean) => {
      for (let row = start; row < end; row++)
        if (verdicts[row] === PASSES && !isPlain(cells, own[row]!, needsNumber)) verdicts[row] = UNSURE;
    };
    for (const own of this.#keyCells) check(own, false);
    this.#inputCells.forEach((own, index) => own && check(own, this.aggregates[index]!.way !== 'count'));
  }

  addAll(inspected: Inspected, from: number, to: number): void {
    this.#place(inspected, from, to);
    for (let index = 0; index < this.aggregates.length; index++) this.#add(index, inspected.columns.cells, from, to);
  }

  /** Empties it, in the order of their first rows' coming. */
  takeParts(): Part[] {
    if (this.size === 0) return [];
    const numbers = this.#numbers;
    const parts = this.#keys.map((keys, slot): Part => {
      const at = slot * this.#width;
      const partials = this.aggregates.map(({ way }, index) => partialAt(way, numbers, at + HEAD + index * TOTALS));
      const cause = causeOf(this.#causes[slot]!, numbers[at + OFFSET]!, this.#senders[slot]);
      return { time: numbers[at + FIRST_TIME]!, last: numbers[at + LAST_TIME]!, keys, partials, cause };
    });
    numbers.fill(0, 0, parts.length * this.#width);
    [this.#keys, this.#causes, this.#senders] = [[], [], []];
    this.#slotsByKey.clear();
    return parts;
  }

  #place({ block, cause, columns, times, verdicts, known, senders }: Inspected, from: number, to: number): void {
    const { folds } = this;
    for (let row = from, time = NaN, due = NaN, span = NaN; row < to; row++) {
      this.#slots[row] = NO_SLOT;
      if (verdicts[row] !== PASSES) continue;
      if (times[row] !== time) {
        time = times[row]!;
        due = folds.dueOf(time);
        span = folds.spanOf(due);
      }
      const code = this.#codeOfKeys(known, columns.cells, row);
      if (code >= this.#lastSlots.length) this.#lastSlots = copied(this.#lastSlots, new Int32Array(2 * code + 1));
      let slot = this.#lastSlots[code]!;
      if (!this.#isFor(slot, span, code)) {
        slot = this.#lastSlots[code] = this.#slotIn(span, columns.cells, row, due, cause);
        this.#numbers[slot * this.#width + CODE] = code;
      }
      this.#slots[row] = slot;
      const numbers = this.#numbers;
      const at = slot * this.#width;
      if (due < numbers[at + FIRST_TIME]!) numbers[at + FIRST_TIME] = due;
      if (due > numbers[at + LAST_TIME]!) numbers[at + LAST_TIME] = due;
      if (laterCause(this.#causes[slot]!, cause) !== cause) continue;
      this.#causes[slot] = cause;
      numbers[at + OFFSET] = block.offsets[row]!;
      this.#senders[slot] = senders?.names[senders.codes[row]!] ?? cause.sender;
    }
  }

  #isFor(slot: number, span: number, code: number): boolean {
    const at = slot * this.#width;
    return slot < this.size && this.#numbers[at + SPAN] === span && this.#numbers[at + CODE] === code;
  }

  #codeOfKeys(known: Codes, { view, kinds, starts, ends }: Cells, row: number): number {
    const keyCells = this.#keyCells;
    let code = 0;
    for (let index = 0; index < keyCells.length; index++) {
      const cell = keyCells[index]![row]!;
      code = 1 + known.codeOf(code * KINDS + kinds[cell]!, view, starts[cell]!, ends[cell]!);
    }
    return code;
  }

  #slotIn(span: number, cells: Cells, row: number, due: number, cause: Cause): number {
    const keys = this.#keyCells.map((own) => cells.valueAt(own[row]!));
    const key = this.folds.keyOf(keys);
    let slots = this.#slotsByKey.get(span);
    if (!slots) this.#slotsByKey.set(span, (slots = new Map<Key, number>()));
    const known = slots.get(key);
    if (known !== undefined) return known;
    const slot = this.#keys.push(keys) - 1;
    slots.set(key, slot);
    this.#causes.push(cause);
    const at = slot * this.#width;
    if (at === this.#numbers.length) this.#numbers = copied(this.#numbers, new Float64Array(2 * at + this.#width));
    this.#numbers[at + SPAN] = span;
    this.#numbers[at + FIRST_TIME] = this.#numbers[at + LAST_TIME] = due;
    return slot;
  }

  #add(index: number, cells: Cells, from: number, to: number): void {
    const numbers = this.#numbers;
    const slots = this.#slots;
    const own = this.#inputCells[index];
    const { way } = this.aggregates[index]!;
    const isCount = way === 'count';
    const isSum = way === 'sum';
    const sign = way === 'least' ? -1 : 1;
    for (let row = from; row < to; row++) {
      const kind = own ? cells.kinds[own[row]!] : KIND.true;
      if (slots[row] === NO_SLOT || kind === KIND.null) continue;
      const at = slots[row]! * this.#width + HEAD + index * TOTALS;
      const count = ++numbers[at + COUNT]!;
      if (isCount || !own) continue;
      const value = cells.numberAt(own[row]!);
      if (isSum) {
        numbers[at + VALUE]! += value;
        if (kind === KIND.float) numbers[at + IS_FLOAT] = 1;
      } else if (count === 1 || sign * (value - numbers[at + VALUE]!) > 0) {
        numbers[at + VALUE] = value;
        numbers[at + IS_FLOAT] = +(kind === KIND.float);
      }
    }
  }
}

function isPlain({ kinds, numbers }: Cells, cell: number, needsNumber: boolean): boolean {
  const kind = kinds[cell]!;
  if (!needsNumber || kind === KIND.null) return kind !== KIND.other;
  return isNumber(kind) && (kind === KIND.float || Math.abs(numbers[cell]!) <= LARGEST_WHOLE);
}
