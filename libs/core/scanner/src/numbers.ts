import type { Bytes } from './bytes.js';
import { Kind, type Cells } from './cells.js';

const MINUS = 0x2d;
const PLUS = 0x2b;
const POINT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
const LETTER_E = 0x65;
const LOWER_CASE = 0x20;
/** So many digits are a whole number that a double holds, and one division by a power of ten rounds it rightly. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

function afterDigits(bytes: Buffer, start: number, end: number): number {
  let at = start;
  while (at < end && (bytes[at]! - ZERO) >>> 0 <= 9) at++;
  return at;
}

/** Gives the place after the longest JSON number that begins here, which is `start` if none does. */
export function afterNumber(bytes: Buffer, start: number, end: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  let at = afterDigits(bytes, first, end);
  if (at === first) return start;
  if (bytes[first] === ZERO) at = first + 1;
  if (at < end && bytes[at] === POINT) {
    const fractionEnd = afterDigits(bytes, at + 1, end);
    if (fractionEnd > at + 1) at = fractionEnd;
  }
  return at < end && (bytes[at]! | LOWER_CASE) === LETTER_E ? afterExponent(bytes, at, end) : at;
}

function afterExponent(bytes: Buffer, start: number, end: number): number {
  const first = start + (bytes[start + 1] === PLUS || bytes[start + 1] === MINUS ? 2 : 1);
  const at = afterDigits(bytes, first, end);
  return at > first ? at : start;
}

/** Sets a cell to the number that `afterNumber` has found. */
export function readNumber(source: Bytes, start: number, end: number, cells: Cells, row: number): void {
  const bytes = source.buffer;
  const first = bytes[start] === MINUS ? start + 1 : start;
  let isShort = end - first <= EXACT_DIGITS;
  let digits = 0;
  let decimals = 0;
  for (let at = first; at < end && isShort; at++) {
    const code = bytes[at]!;
    if (code === POINT) decimals = end - at - 1;
    else if (code > NINE) isShort = false;
    else digits = digits * 10 + (code - ZERO);
  }
  if (!isShort) return readLongNumber(source, start, end, cells, row);
  const size = digits / POWERS_OF_TEN[decimals]!;
  cells.setNumber(row, decimals > 0 ? Kind.float : Kind.integer, first > start ? 0 - size : size);
}

function readLongNumber(source: Bytes, start: number, end: number, cells: Cells, row: number): void {
  const number = Number(source.buffer.toString('latin1', start, end)) + 0;
  const isWhole = afterDigits(source.buffer, start + 1, end) === end;
  if (isWhole ? Number.isSafeInteger(number) : Number.isFinite(number))
    cells.setNumber(row, isWhole ? Kind.integer : Kind.float, number);
  else cells.setBytes(row, Kind.longNumber, source, start, end);
}
