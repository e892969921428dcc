import { Kind } from '#core/scanner';
import { isNull, type Column } from '../rows/column.js';
import type { Items } from '../state/items.js';
import type { State } from '../state/state.js';
import type { Table } from '../state/table.js';

/** An owner has these fields, from the one that it names on. */
const FIRST = 0;
const LAST = 1;
const LATEST = 2;
const IS_UNSORTED = 3;
/** A chunk has the next one and its count, and then its readings. Each is a time and a value for each column. */
const NEXT = 0;
const COUNT = 1;
const READINGS = 2;
/** A group's readings lie together, so that a pass over them visits few pages. */
const READINGS_A_CHUNK = 13;

/** Gives a number or a truth value as a double, and NULL as NaN. */
export function readingAt({ kinds, numbers }: Column, row: number): number {
  const kind = kinds[row]!;
  return isNull(kind) ? NaN : kind <= Kind.true ? +(kind === Kind.true) : numbers[row]!;
}

/** This is a list of readings for each item of a table. They are kept singly, since a later row may fall between any two. */
export class Readings {
  static readonly OWNER_WIDTH = 4;
  readonly #chunks: Items;
  readonly #width: number;

  constructor(
    state: State,
    name: string,
    private readonly owners: Table,
    private readonly field: number,
    columns: number,
  ) {
    this.#width = 1 + columns;
    this.#chunks = state.items(name, READINGS + READINGS_A_CHUNK * this.#width);
  }

  /** Tells whether the reading is now its owner's last in the order of time. */
  add(owner: number, time: number, columns: readonly Column[], row: number): boolean {
    const { owners, field } = this;
    const chunks = this.#chunks;
    let chunk = owners.idAt(owner, field + LAST);
    const isLast = chunk === 0 || time >= owners.get(owner, field + LATEST);
    if (isLast) owners.set(owner, field + LATEST, time);
    else owners.set(owner, field + IS_UNSORTED, 1);
    if (chunk === 0 || chunks.idAt(chunk, COUNT) === READINGS_A_CHUNK) chunk = this.#extend(owner, chunk);
    const count = chunks.idAt(chunk, COUNT);
    const start = READINGS + count * this.#width;
    chunks.set(chunk, COUNT, count + 1);
    chunks.set(chunk, start, time);
    for (let at = 0; at < columns.length; at++) chunks.set(chunk, start + 1 + at, readingAt(columns[at]!, row));
    return isLast;
  }

  /** Visits each value that is not NULL by its time, and then by its coming. It forgets them, and gives their count. */
  drain(owner: number, visit: (column: number, time: number, value: number) => void): number {
    const width = this.#width;
    const visitAll = (numbers: readonly number[], start: number) => {
      for (let at = 1; at < width; at++)
        if (!Number.isNaN(numbers[start + at])) visit(at - 1, numbers[start]!, numbers[start + at]!);
    };
    const chunks = this.#chunks;
    const isSorted = this.owners.get(owner, this.field + IS_UNSORTED) === 0;
    const numbers: number[] = [];
    let count = 0;
    for (let chunk = this.owners.idAt(owner, this.field + FIRST), next; chunk !== 0; chunk = next) {
      const own = chunks.idAt(chunk, COUNT);
      const start = isSorted ? 0 : count * width;
      for (let at = 0; at < own * width; at++) numbers[start + at] = chunks.get(chunk, READINGS + at);
      for (let place = 0; isSorted && place < own; place++) visitAll(numbers, place * width);
      count += own;
      next = chunks.idAt(chunk, NEXT);
      chunks.remove(chunk);
    }
    if (isSorted) return count;
    const starts = Array.from({ length: count }, (_, place) => place * width);
    for (const start of starts.sort((a, b) => numbers[a]! - numbers[b]!)) visitAll(numbers, start);
    return count;
  }

  #extend(owner: number, last: number): number {
    const chunk = this.#chunks.add();
    if (last === 0) this.owners.set(owner, this.field + FIRST, chunk);
    else this.#chunks.set(last, NEXT, chunk);
    this.owners.set(owner, this.field + LAST, chunk);
    return chunk;
  }
}
