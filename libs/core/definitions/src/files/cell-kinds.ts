import { isoParts } from '#core/base';
import { isErrorMark, meansNoValue } from '../placeholders.js';
import { dateReadings } from './date-spelling.js';
import { numberReadings } from './number-spelling.js';

/** This is what one cell of CSV looks like. A `measure` has a fraction or a minus, which no id has. */
export type CellKind =
  'blank' | 'error' | 'truth' | 'whole' | 'measure' | 'day' | 'local' | 'time' | 'code' | 'quantity' | 'text';

const TRUE = /^(true|wahr|vrai)$/i;
const FALSE = /^(false|falsch|faux)$/i;

/** Reads what spreadsheets write. "Yes" and "on" may be text, so only a definition makes them truth values. */
export const truthOf = (cell: string): boolean | undefined =>
  TRUE.test(cell) ? true : FALSE.test(cell) ? false : undefined;

/** It reads as a number, but would lose its spelling or its digits as one. */
const CODES = {
  // Loggers pad readings such as 08.5, so a fraction makes it a number.
  leadingZero: /^0\d[^.,]*$/,
  telephone: /^\+\d[\d ]{6,}$/,
  address: /^\d+(\.[0-2]\d\d){3}$/,
  // Engineers write 15e3, with up to three digits before a small exponent.
  hexadecimal: /^(\d{4,}e\d+|\d{2,3}e\d{2,}|\de(0\d+|\d{3,}))$/i,
};
const CODE = new RegExp(
  Object.values(CODES)
    .map(({ source }) => source)
    .join('|'),
  'i',
);
const isBeyond64Bits = (cell: string) => /^\d{19,}$/.test(cell) && (cell.length > 19 || BigInt(cell) >= 2n ** 63n);
/** With a short year, a day is as likely the number of a version or a part. */
const VERSION = /^\d{1,3}(\.\d+){2,}$|^\d{1,3}[.-]\d+[.-]\d\d$/;
const QUANTITY = /^[<>≤≥$€£¥] ?-?\d[\d.,]*$|^-?\d[\d.,]*(\s?[%°$€£¥]\S{0,2}|\s[^\d\s]{1,5})$/;

export function kindOf(cell: string): CellKind {
  if (meansNoValue(cell)) return 'blank';
  if (isErrorMark(cell)) return 'error';
  if (!/\p{Nd}/u.test(cell)) return truthOf(cell) === undefined ? 'text' : 'truth';
  const numbers = Object.values(numberReadings(cell));
  if (numbers.length > 0) {
    if (CODE.test(cell) || isBeyond64Bits(cell)) return 'code';
    return numbers.some((number) => /[-.]/.test(number)) ? 'measure' : 'whole';
  }
  const parts = isoParts(Object.values(dateReadings(cell))[0] ?? '');
  if (VERSION.test(cell) && !(parts && /\.\d{4}$/.test(cell))) return 'code';
  if (!parts || parts.mayBeCode) return QUANTITY.test(cell) ? 'quantity' : 'text';
  return !parts.time ? 'day' : parts.offsetMs === undefined ? 'local' : 'time';
}
