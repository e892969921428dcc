import type { UserFunctions } from '../javascript/user-functions.js';
import type { Locale } from '../values/convert.js';
import { DataError, NoReading } from '../values/data-error.js';
import type { Value } from '../values/value.js';
import type { Column } from './column.js';
import { causeIn, HEAD, HEAD_SIZE, type Cause } from './heads.js';
import type { Writer } from './writer.js';

/** This is the most rows that an operator gathers before it sends them on. */
export const BATCH_ROWS = 512;

/** These are the rows of a batch that are still wanted, in rising order. */
export type Selection = readonly number[];

const allRows: number[] = [];

export function firstRows(count: number): Selection {
  while (allRows.length < count) allRows.push(allRows.length);
  return allRows.slice(0, count);
}

/** These names lead into a record. None at all stand for the whole. */
export type Path = readonly string[];
export type WriteJson = (row: number, out: Writer) => void;

/** This is what one slot holds for the rows of a batch. Records are made only for those that ask for the whole. */
export interface Records {
  field(path: Path, rows: Rows, selection: Selection): Column;
  /** What `reader` and `writer` give may throw a `DataError`. */
  reader(rows: Rows, selection: Selection): (row: number) => Value;
  writer(rows: Rows, selection: Selection): WriteJson;
  /** Gives what tells the row's value at this path from others of the same event. */
  describe(row: number, path: Path): Value;
}

/** This is what expressions need beside their rows. */
export interface Surroundings {
  /** Only a query that has JavaScript or REGEXMATCH has them. */
  readonly functions?: UserFunctions | undefined;
  /** Keeps the chance of one job apart from another's. */
  readonly salt: string;
  /** Heads name these by their places. */
  readonly streams: string[];
}

/** This is a batch. What each slot holds is fixed by the plan. Between steps, the first is the record. */
export class Rows {
  /** These rows have met a value that they cannot use. The stage in hand takes them out. */
  failures: Map<number, DataError> | undefined;

  constructor(
    readonly around: Surroundings,
    /** Its columns have room for so many rows. */
    readonly size: number,
    readonly heads: Float64Array,
    readonly slots: readonly (Records | undefined)[],
  ) {}

  withSlots(slots: Rows['slots']): Rows {
    return new Rows(this.around, this.size, this.heads, slots);
  }

  withSlot(slot: number, records: Records): Rows {
    const slots = [...this.slots];
    slots[slot] = records;
    return this.withSlots(slots);
  }

  timeAt(row: number): number {
    return this.heads[row * HEAD_SIZE + HEAD.time]!;
  }

  head(row: number, field: number): number {
    return this.heads[row * HEAD_SIZE + field]!;
  }

  causeAt(row: number): Cause {
    return causeIn(this.heads, row, this.around.streams);
  }

  /** Gives the locale with the row's arrival, which only a job with a zone needs. */
  localeAt(row: number, locale: Locale): Locale {
    return locale.zone ? { ...locale, arrivalMs: this.head(row, HEAD.arrivalMs) || undefined } : locale;
  }

  /** Gives the values that tell the row from others of the same event. */
  describe(row: number): Value[] {
    return Array.from(this.slots, (records) => records?.describe(row, []) ?? null);
  }

  /** Any error but a `DataError` is thrown on. A row's first failure is the one that counts. */
  fail(row: number, error: unknown): void {
    if (!(error instanceof DataError)) throw error;
    if (!this.failures?.has(row)) (this.failures ??= new Map()).set(row, error);
  }

  unfailed(selection: Selection): Selection {
    const { failures } = this;
    return failures ? selection.filter((row) => !failures.has(row)) : selection;
  }

  /** Sets a row's cell. If its value fails, the cell is NULL and so is all that is made of it. */
  settle(row: number, out: Column, valueOf: (row: number) => Value | undefined): void {
    try {
      out.set(row, valueOf(row));
    } catch (error) {
      this.failCell(row, out, error);
    }
  }

  failCell(row: number, out: Column, error: unknown): void {
    out.set(row, null);
    if (!(error instanceof NoReading)) this.fail(row, error);
  }
}
