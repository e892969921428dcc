import { Kind, type Cells } from './cells.js';
import { currentJson } from './current.js';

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

const json = currentJson();

function afterDigits(start: number): number {
  let at = start | 0;
  while ((json.buffer[at]! - ZERO) >>> 0 <= 9) at = (at + 1) | 0;
  return at;
}

/** Gives the place after the longest JSON number that begins here, which is `start` if none does. */
export function afterNumber(start: number): number {
  const { buffer } = json;
  const first = buffer[start] === MINUS ? start + 1 : start;
  let at = buffer[first] === ZERO ? first + 1 : afterDigits(first);
  if (at === first) return start;
  if (buffer[at] === POINT) {
    const fractionEnd = afterDigits(at + 1);
    if (fractionEnd > at + 1) at = fractionEnd;
  }
  return (buffer[at]! | LOWER_CASE) === LETTER_E ? afterExponent(at) : at;
}

function afterExponent(start: number): number {
  const sign = json.buffer[start + 1];
  const first = start + (sign === PLUS || sign === MINUS ? 2 : 1);
  const at = afterDigits(first);
  return at > first ? at : start;
}

/** Sets a cell to the number that `afterNumber` has found. Returns false if no double holds it. */
export function readNumber(start: number, end: number, cells: Cells, row: number): boolean {
  const { buffer } = json;
  const first = buffer[start] === MINUS ? start + 1 : start;
  if (end - first > EXACT_DIGITS) return readLongNumber(start, end, cells, row);
  let digits = 0;
  let decimals = 0;
  for (let at = first; at < end; at++) {
    const code = buffer[at]!;
    if (code === POINT) decimals = end - at - 1;
    else if (code > NINE) return readLongNumber(start, end, cells, row);
    else digits = digits * 10 + (code - ZERO);
  }
  const size = digits / POWERS_OF_TEN[decimals]!;
  cells.setNumber(row, decimals > 0 ? Kind.float : Kind.integer, first > start ? 0 - size : size);
  return true;
}

function readLongNumber(start: number, end: number, cells: Cells, row: number): boolean {
  const number = Number(json.buffer.toString('latin1', start, end)) + 0;
  const isWhole = afterDigits(start + 1) === end;
  cells.setNumber(row, isWhole ? Kind.integer : Kind.float, number);
  return isWhole ? Number.isSafeInteger(number) : Number.isFinite(number);
}
