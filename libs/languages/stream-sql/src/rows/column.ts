import { areSame, Cells, isPlainText, Kind, type Bytes } from '#core/scanner';
import { DateTime } from '../values/date-time.js';
import { withHubTypes } from '../values/hub-types.js';
import { valueOfJson } from '../values/json-reader.js';
import { WholeFloat, type Value } from '../values/value.js';

/** A datetime in UTC that whole microseconds hold is a number. */
export const TIME = 11;
/** Any value that no other kind holds is an object, and so is text that an expression has made. */
export const OBJECT = 12;

/** A record in bytes has this as its number if it is an event with the hub's fields, whose types JSON does not show. */
export const WHOLE_EVENT = 2;

export const isNull = (kind: number): boolean => kind <= Kind.null;
export const isInBytes = (kind: number): boolean => kind >= Kind.text && kind <= Kind.array;

/** This has one value of the language for each row. A missing field is NULL to all that do not ask for the difference. */
export class Column extends Cells {
  readonly values: Value[] = [];

  override makeRoom(rows: number): void {
    super.makeRoom(rows);
    while (this.values.length < this.kinds.length) this.values.push(null);
  }

  /** It throws a `DataError` for a number that is out of range. */
  valueAt(row: number): Value {
    const kind = this.kinds[row];
    if (kind === OBJECT) return this.values[row]!;
    if (kind === Kind.record && this.numbers[row] === WHOLE_EVENT) return withHubTypes(valueOfJson(this, row));
    return kind === TIME ? DateTime.fromMicros(this.numbers[row]!) : valueOfJson(this, row);
  }

  /** Nothing stands for a missing field. */
  set(row: number, value: Value | undefined): void {
    if (typeof value === 'number') this.setNumber(row, Number.isInteger(value) ? Kind.integer : Kind.float, value);
    else if (value === undefined) this.kinds[row] = Kind.missing;
    else if (value === null) this.kinds[row] = Kind.null;
    else if (typeof value === 'boolean') this.kinds[row] = value ? Kind.true : Kind.false;
    else if (value instanceof WholeFloat) this.setNumber(row, Kind.float, value.value);
    else if (value instanceof DateTime && !value.zone && value.ticks % 10 === 0 && Number.isSafeInteger(value.micros))
      this.setNumber(row, TIME, value.micros);
    else {
      this.kinds[row] = OBJECT;
      this.values[row] = value;
    }
  }

  /** Makes a cell of text that is not JSON, and so may need escapes or not be UTF-8. */
  setText(row: number, source: Bytes, start: number, end: number): void {
    if (isPlainText(source, start, end)) this.setBytes(row, Kind.text, source, start, end);
    else this.set(row, source.buffer.toString('utf8', start, end));
  }

  copy(row: number, from: Column, fromRow: number): void {
    const kind = from.kinds[fromRow]!;
    this.setNumber(row, kind, from.numbers[fromRow]!);
    if (kind === OBJECT) this.values[row] = from.values[fromRow]!;
    else if (isInBytes(kind))
      this.setBytes(row, kind, from.sources[fromRow]!, from.starts[fromRow]!, from.ends[fromRow]!);
  }
}

export function newColumn(rows: number): Column {
  const column = new Column();
  column.makeRoom(rows);
  return column;
}

export function columnOf(value: Value): Column {
  const column = newColumn(1);
  column.set(0, value);
  return column;
}

/** Tells whether both are text with the same bytes. Text with escapes, or that is an object, may be equal all the same. */
export function areSameText(a: Column, b: Column, row: number, rowOfB = row): boolean {
  const start = a.starts[row]!;
  const startOfB = b.starts[rowOfB]!;
  const length = a.ends[row]! - start;
  if (a.kinds[row] !== Kind.text || b.kinds[rowOfB] !== Kind.text || length !== b.ends[rowOfB]! - startOfB)
    return false;
  return areSame(a.sources[row]!.view, start, b.sources[rowOfB]!.view, startOfB, length);
}
