import { isNumberKind, Kind } from '#core/scanner';
import { isNull, OBJECT, TIME, type Column } from '../rows/column.js';
import type { Evaluate } from '../rows/evaluate.js';
import type { Rows, Selection } from '../rows/rows.js';
import { DateTime } from '../values/date-time.js';
import { float, type Value } from '../values/value.js';

/** This is what some rows add up to. It is one cell, and one more number for an aggregate that needs it. */
export class Partial {
  /** It is 0 until a row has added something. */
  count = 0;
  kind: number = Kind.null;
  number = 0;
  extra = 0;
  object: Value = null;

  get value(): Value {
    const { kind, number } = this;
    if (kind === Kind.integer) return number;
    return kind === Kind.float ? float(number) : kind === TIME ? DateTime.fromMicros(number) : this.object;
  }

  /** Makes it what one row adds. NULL adds nothing. */
  setRow(input: Column, row: number): void {
    const kind = input.kinds[row]!;
    const isPlain = isNumberKind(kind) || kind === TIME;
    this.count = isNull(kind) ? 0 : 1;
    this.kind = isPlain || isNull(kind) ? kind : OBJECT;
    this.number = isPlain ? input.numbers[row]! : 0;
    this.extra = 0;
    if (this.kind === OBJECT) this.object = input.valueAt(row);
  }

  setObject(object: Value): void {
    this.kind = OBJECT;
    this.object = object;
  }

  takeCell({ kind, number, extra, object }: Partial): void {
    this.kind = kind;
    this.number = number;
    this.extra = extra;
    if (kind === OBJECT) this.object = object;
  }
}

/** This is what an aggregate carries from each reading to the next. */
export interface Carry {
  /** It gives numbers and truth values. */
  readonly input: Evaluate;
  /** A reading holds for so many microseconds at most. */
  readonly holdsFor: number;
  readonly isCounter: boolean;
}

/** Any number of rows fold into one small partial. */
export interface Folding {
  readonly kind: 'fold';
  readonly name: 'count' | 'sum' | 'extreme' | 'spread' | 'top';
  readonly input: Evaluate;
  readonly carry?: Carry;
  /** Adds the later to the earlier, but for its count. Neither is empty. It must not throw, or change an object. */
  merge(earlier: Partial, later: Partial): void;
  finish(partial: Partial): Value;
}

/** This is COUNT(DISTINCT), where rows with equal values fold. */
export interface Counting {
  readonly kind: 'distinct';
  readonly input: Evaluate;
}

/** These are the values of a group that are not NULL. `order` has their rows, in the order of their times. */
export interface List {
  readonly cells: Column;
  readonly times: readonly number[];
  readonly order: readonly number[];
}

/** Needs every row's value. */
export interface Listing {
  readonly kind: 'list';
  readonly input: Evaluate;
  /** Sets the row's cell. It must copy what it keeps of the list. */
  finish(list: List, out: Column, row: number): void;
  /** Makes the results of what `finish` gave, where that is quicker for many rows at once. */
  complete?(finished: Column, rows: Rows, selection: Selection): Column;
}

export type Aggregate = Folding | Counting | Listing;
