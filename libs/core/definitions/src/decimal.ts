import { Refusal } from './refusal.js';

/** So many may stand on each side of the point. Every double fits. */
const MAX_DIGITS = 400;

const PLAIN = /^(?:-?[1-9]\d*(?:\.\d*[1-9])?|-?0\.\d*[1-9]|0)$/;
const ANY_SPELLING = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

/** Gives the one spelling of a value, with no exponent and no spare zeros, or nothing if the text is no number. */
export function plainDecimal(text: string): string | Refusal | undefined {
  if (text.length <= MAX_DIGITS && PLAIN.test(text)) return text;
  const [, sign, whole, fraction = '', exponent = '0'] = ANY_SPELLING.exec(text) ?? [];
  if (whole === undefined) return undefined;

  const written = whole + fraction;
  const start = written.search(/[1-9]/);
  if (start < 0) return '0';
  let end = written.length;
  while (written[end - 1] === '0') end--;
  const digits = written.slice(start, end);
  const point = whole.length - start + Number(exponent);
  if (point > MAX_DIGITS || digits.length - point > MAX_DIGITS) {
    return new Refusal(`A number has at most ${MAX_DIGITS} digits on each side of the point.`);
  }

  const minus = sign === '-' ? '-' : '';
  if (point <= 0) return `${minus}0.${'0'.repeat(-point)}${digits}`;
  if (point >= digits.length) return minus + digits.padEnd(point, '0');
  return `${minus}${digits.slice(0, point)}.${digits.slice(point)}`;
}
