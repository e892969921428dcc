import { copyBytes, Kind } from '#core/scanner';
import { toJson } from '../values/json-writer.js';
import { OBJECT, TIME, WHOLE_EVENT, type Column } from './column.js';
import type { Rows, Selection } from './rows.js';
import { scratch } from './scratch.js';
import type { Writer } from './writer.js';

const QUOTE = 0x22;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const NULL = Buffer.from('null').readUInt32LE();

/** Writes what `toJson` would, except that what came as bytes leaves as those bytes. */
export function writeJson(column: Column, row: number, out: Writer): void {
  const kind = column.kinds[row]!;
  if (kind === Kind.text || kind === Kind.escapedText) writeText(column, row, out);
  else if (kind <= Kind.null) out.count(NULL);
  else if (kind === Kind.integer || kind === Kind.float) writeNumber(column, row, out);
  else if ((kind === Kind.record || kind === Kind.array) && column.numbers[row] !== 0)
    out.copy(column.sources[row]!, column.starts[row], column.ends[row]);
  else out.text(toJson(column.valueAt(row)));
}

/** Tells whether its JSON would be read as the same value. That of a datetime would be text. */
export function survivesJson(column: Column, row: number): boolean {
  const kind = column.kinds[row];
  if (kind === Kind.record) return column.numbers[row] !== WHOLE_EVENT;
  return kind === OBJECT ? typeof column.values[row] === 'string' : kind !== TIME && kind !== Kind.longNumber;
}

/** Makes a cell of the JSON that was written since `start`. */
export function setWritten(column: Column, row: number, kind: number, out: Writer, start: number): void {
  column.setBytes(row, kind, out.bytes, start, out.length);
  column.numbers[row] = 1;
}

/** Gives records as their JSON, which state and outputs copy as it is. `mark` is the number of each cell. */
export function writtenRecords(
  write: (row: number, out: Writer) => void,
  rows: Rows,
  selection: Selection,
  mark = 1,
): Column {
  const out = scratch.column(rows.size);
  for (const row of selection) {
    const start = scratch.bytes.length;
    try {
      write(row, scratch.bytes);
      setWritten(out, row, Kind.record, scratch.bytes, start);
      out.numbers[row] = mark;
    } catch (error) {
      out.set(row, null);
      rows.fail(row, error);
    }
  }
  return out;
}

function writeText({ sources, starts, ends }: Column, row: number, out: Writer): void {
  const start = starts[row]!;
  const length = ends[row]! - start;
  const at = out.reserve(length + 2);
  const { view } = out.bytes;
  view.setUint8(at, QUOTE);
  copyBytes(sources[row]!.view, start, view, at + 1, length);
  view.setUint8(at + 1 + length, QUOTE);
}

/** Most readings have few digits, and those are found quickest in whole numbers. */
function writeNumber(column: Column, row: number, out: Writer): void {
  const number = column.numbers[row]!;
  const size = Math.abs(number);
  const thousandths = Math.round(size * 1000) | 0;
  if (thousandths / 1000 !== size) return void out.text(toJson(column.valueAt(row)));
  if (number < 0) out.byte(MINUS);
  const whole = (thousandths / 1000) | 0;
  let digits = 1;
  for (let rest = whole; rest >= 10; rest = (rest / 10) | 0) digits++;
  const start = out.reserve(digits);
  for (let at = start + digits - 1, rest = whole; at >= start; at--, rest = (rest / 10) | 0)
    out.bytes.buffer[at] = ZERO + (rest % 10);
  if (column.kinds[row] === Kind.integer) return;
  let fraction = thousandths % 1000;
  out.byte(POINT);
  do out.byte(ZERO + ((fraction / 100) | 0));
  while ((fraction = (fraction % 100) * 10) > 0);
}
