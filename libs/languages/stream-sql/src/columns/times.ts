import type { Zone } from '#core/base';
import { unlessDataError } from '../values/data-error.js';
import { minuteMs, parseDateTime, type LocalTimes } from '../values/date-time.js';
import { SECOND } from '../values/units.js';
import { KIND, type Cells } from './cells.js';

const COLON = 0x3a;
const POINT = 0x2e;
const ZERO = 0x30;
const LETTER_Z = 0x5a;
/** These are places in `2030-01-31T08:15:09.123Z`. */
const AT = { secondHalf: 8, minuteEnd: 16, secondEnd: 19 };
const TICKS_A_DIGIT = Int32Array.of(1e6, 1e5, 1e4, 1000, 100, 10, 1);

/** Reads datetimes from their bytes, where they are in UTC and have the minute of the one before. */
export class TimeReader {
  /** These are the minute's two halves, as they are written, and its time. */
  readonly #minute = Float64Array.of(NaN, NaN, NaN);

  readonly #local: LocalTimes;

  /** It knows no arrival, so a time that needs one is left to the row's own reading. */
  constructor(zone: Zone | undefined) {
    this.#local = { zone };
  }

  /** Gives NaN for a cell that holds none. */
  microsAt(cells: Cells, cell: number): number {
    if (cells.kinds[cell] !== KIND.text) return NaN;
    const start = cells.starts[cell]!;
    const withinMinute = microsOfSeconds(cells.bytes, start, cells.ends[cell]!);
    if (withinMinute < 0) return this.#parse(cells.valueAt(cell) as string);
    const minute = this.#minute;
    const first = cells.view.getFloat64(start, true);
    const second = cells.view.getFloat64(start + AT.secondHalf, true);
    if (first !== minute[0] || second !== minute[1])
      minute.set([first, second, 1000 * minuteMs(cells.bytes.toString('latin1', start, start + AT.minuteEnd))]);
    return minute[2]! + withinMinute;
  }

  #parse(text: string): number {
    return unlessDataError(() => parseDateTime(text, this.#local))?.micros ?? NaN;
  }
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
