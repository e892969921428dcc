import { Kind } from '#core/scanner';
import { minuteMs } from '../values/date-time.js';
import { SECOND } from '../values/units.js';
import { TIME, type Column } from './column.js';

const COLON = 0x3a;
const POINT = 0x2e;
const ZERO = 0x30;
const LETTER_Z = 0x5a;
/** These are places in `2030-01-31T08:15:09.123Z`. */
const AT = { secondHalf: 8, minuteEnd: 16, secondEnd: 19 };
const WITH_MICROS = '2030-01-31T08:15:09.123456Z';
const TICKS_A_DIGIT = Int32Array.of(1e6, 1e5, 1e4, 1000, 100, 10, 1);

/** These are the last minute's two halves, as they are written, and its time. */
const minute = Float64Array.of(NaN, NaN, NaN);

/** Reads a datetime with no object, if it is one already or is written in UTC as most are. Gives NaN for any other. */
export function microsAt(column: Column, row: number): number {
  if (column.kinds[row] !== Kind.text) return column.kinds[row] === TIME ? column.numbers[row]! : NaN;
  const { buffer, view } = column.sources[row]!;
  const start = column.starts[row]!;
  const withinMinute = microsOfSeconds(buffer, start, column.ends[row]!);
  if (withinMinute < 0) return NaN;
  const first = view.getFloat64(start, true);
  const second = view.getFloat64(start + AT.secondHalf, true);
  if (first !== minute[0] || second !== minute[1])
    minute.set([first, second, 1000 * minuteMs(buffer.toString('latin1', start, start + AT.minuteEnd))]);
  return minute[2]! + withinMinute;
}

/** Sets a cell to the datetime that `microsAt` reads, if it can, and that loses no digit. */
export function setUsualTime(out: Column, column: Column, row: number): boolean {
  const micros = microsAt(column, row);
  out.setNumber(row, TIME, micros);
  return Number.isSafeInteger(micros) && column.ends[row]! - column.starts[row]! <= WITH_MICROS.length;
}

/** Gives a number below 0, unless what follows the minute is `:09Z`, with up to seven decimals. */
function microsOfSeconds(bytes: Buffer, start: number, end: number): number {
  const point = start + AT.secondEnd;
  const last = end - 1;
  if (last < point || bytes[last] !== LETTER_Z || bytes[start + AT.minuteEnd] !== COLON) return -1;
  if (last > point && (bytes[point] !== POINT || last === point + 1 || last - point > 1 + TICKS_A_DIGIT.length))
    return -1;
  const tens = bytes[point - 2]! - ZERO;
  const ones = bytes[point - 1]! - ZERO;
  if (tens < 0 || tens > 5 || ones < 0 || ones > 9) return -1;
  let ticks = 0;
  for (let at = point + 1; at < last; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit < 0 || digit > 9) return -1;
    ticks += digit * TICKS_A_DIGIT[at - point - 1]!;
  }
  return (tens * 10 + ones) * SECOND + (((ticks + 9) / 10) | 0);
}
