import { EXACT_DIGITS, POWERS_OF_TEN } from '../values/json-reader.js';
import { KIND, type Cells } from './cells.js';

const MINUS = 0x2d;
const PLUS = 0x2b;
const POINT = 0x2e;
const ZERO = 0x30;
const LETTER_E = 0x65;
const LOWER_CASE = 0x20;
const WORDS = (['null', 'true', 'false'] as const).map((word) => ({ kind: KIND[word], written: Buffer.from(word) }));

export const NO_MATCH = -1;

const isDigit = (code: number | undefined): code is number => code !== undefined && code >= ZERO && code <= ZERO + 9;

/** Reads a number, a bit or null into the cell, and returns its end. A number that could be out of range is no match. */
export function readScalar(cells: Cells, cell: number, start: number): number {
  const { bytes } = cells;
  const first = bytes[start] === MINUS ? start + 1 : start;
  let at = first;
  let digits = 0;
  for (let code; isDigit((code = bytes[at])); at++) digits = digits * 10 + (code - ZERO);
  if (at === first) return readWord(cells, cell, start);
  if (at - first > EXACT_DIGITS || (at - first > 1 && bytes[first] === ZERO)) return NO_MATCH;

  const wholeEnd = at;
  if (bytes[at] === POINT) {
    for (let code; isDigit((code = bytes[++at]));) digits = digits * 10 + (code - ZERO);
    if (at === wholeEnd + 1) return NO_MATCH;
    digits = at - first > EXACT_DIGITS ? NaN : digits / POWERS_OF_TEN[at - wholeEnd - 1]!;
  }
  if ((bytes[at]! | LOWER_CASE) === LETTER_E) {
    at += bytes[at + 1] === MINUS || bytes[at + 1] === PLUS ? 2 : 1;
    if (!isDigit(bytes[at])) return NO_MATCH;
    at += isDigit(bytes[at + 1]) ? 2 : 1;
    digits = NaN;
  }
  cells.kinds[cell] = at === wholeEnd ? KIND.whole : KIND.float;
  cells.numbers[cell] = first > start ? 0 - digits : digits;
  return at;
}

function readWord({ bytes, kinds }: Cells, cell: number, start: number): number {
  const word = WORDS.find(({ written }) => written.every((code, index) => bytes[start + index] === code));
  if (!word) return NO_MATCH;
  kinds[cell] = word.kind;
  return start + word.written.length;
}
