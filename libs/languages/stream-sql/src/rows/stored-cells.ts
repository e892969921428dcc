// This is how cells are spelt in state. docs/internals/formats.md is the contract; a change needs a new version there.
import { copyBytes, isNumberKind, Kind } from '#core/scanner';
import { decode, encode } from '../state/codec.js';
import { keyOf } from '../values/compare.js';
import type { Locale } from '../values/convert.js';
import { DateTime } from '../values/date-time.js';
import type { Value } from '../values/value.js';
import { isInBytes, newColumn, OBJECT, TIME, type Column } from './column.js';
import { describeCell } from './records.js';
import type { Reader, Writer } from './writer.js';

/** The number of a record or an array lies above its kind. */
const KIND_BITS = 4;

const passing = newColumn(1);

export function writeCell(column: Column, row: number, out: Writer): void {
  const kind = column.kinds[row]!;
  if (isInBytes(kind))
    writeBytes(column, row, kind >= Kind.record ? kind | (column.numbers[row]! << KIND_BITS) : kind, out);
  else if (kind === OBJECT) writeObject(column.values[row]!, out);
  else if (kind <= Kind.true) out.byte(kind);
  else out.byte(kind).number(column.numbers[row]!);
}

export function readCell(from: Reader, column: Column, row: number): void {
  const tag = from.byte();
  const kind = tag & ((1 << KIND_BITS) - 1);
  if (kind <= Kind.true) column.kinds[row] = kind;
  else if (kind === OBJECT) column.set(row, decode(from.sizedText()) as Value);
  else if (isInBytes(kind)) {
    const start = from.skip(from.count());
    column.setBytes(row, kind, from.bytes, start, from.at);
    column.numbers[row] = tag >> KIND_BITS;
  } else column.setNumber(row, kind, from.number());
}

/** Writes the same bytes for values that belong to one group. Those of a single value can be read as a cell. */
export function writeKey(column: Column, row: number, locale: Locale, out: Writer): void {
  const kind = column.kinds[row]!;
  if (kind === Kind.text && !locale.ignoreCase) writeBytes(column, row, kind, out);
  else if (isNumberKind(kind)) out.byte(Kind.float).number(column.numbers[row]! + 0);
  else if (kind <= Kind.true) out.byte(Math.max(kind, Kind.null));
  else if (kind === TIME) writeCell(column, row, out);
  else {
    const value = describeCell(column, row);
    if (typeof value === 'string') writeObject(locale.ignoreCase ? value.toLowerCase() : value, out);
    else if (value instanceof DateTime && value.zone) writeKey(inUtc(value), 0, locale, out);
    else out.byte(OBJECT).sizedText(encode(keyOf(value, locale)));
  }
}

function inUtc(time: DateTime): Column {
  passing.set(0, time.inZone(undefined));
  return passing;
}

function writeBytes({ sources, starts, ends }: Column, row: number, tag: number, out: Writer): void {
  const start = starts[row]!;
  const length = ends[row]! - start;
  const at = out.reserve(5 + length);
  const { view } = out.bytes;
  view.setUint8(at, tag);
  view.setUint32(at + 1, length, true);
  copyBytes(sources[row]!.view, start, view, at + 5, length);
}

function writeObject(value: Value, out: Writer): void {
  if (typeof value !== 'string') return void out.byte(OBJECT).sizedText(encode(value));
  const json = JSON.stringify(value);
  if (json.length === value.length + 2) out.byte(Kind.text).sizedText(value);
  else out.byte(Kind.escapedText).sizedText(json.slice(1, -1));
}
