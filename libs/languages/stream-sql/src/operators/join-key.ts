import type { Zone } from '#core/base';
import { Kind } from '#core/scanner';
import { isNull, type Column } from '../rows/column.js';
import { computed, NULLS, NUMBERS, type Evaluate } from '../rows/evaluate.js';
import { parseNumber, type Locale } from '../values/convert.js';
import { unlessDataError } from '../values/data-error.js';
import { DateTime, evidentDateTime } from '../values/date-time.js';
import type { Value } from '../values/value.js';

export interface JoinTerms {
  /** These are the two sides of the equalities in ON. They narrow the search, and `on` has the last word. */
  readonly leftKeys: readonly Evaluate[];
  readonly rightKeys: readonly Evaluate[];
  readonly on: Evaluate;
  readonly isOuter: boolean;
  /** This is where the right side's values go. */
  readonly slot: number;
}

const MAY_CONVERT = /^[\s\d.+-]/;

/** `=` converts text, so "7" must be found under 7. */
export const joinKey = (key: Evaluate, { zone }: Locale): Evaluate =>
  computed((out, rows, selection) => {
    const column = key(rows, selection);
    const valueOf = (row: number) => plainest(column.valueAt(row), zone);
    for (const row of selection) {
      if (isPlainest(column, row)) out.copy(row, column, row);
      else rows.settle(row, out, valueOf);
    }
  });

/** NULL equals nothing. */
export const hasNull = (keys: readonly Column[], row: number): boolean => keys.some(({ kinds }) => isNull(kinds[row]!));

function isPlainest({ kinds, sources, starts }: Column, row: number): boolean {
  if (kinds[row] !== Kind.text) return (((NULLS | NUMBERS) >> kinds[row]!) & 1) === 1;
  const letter = sources[row]!.buffer[starts[row]!]! | 0x20;
  return letter >= 0x61 && letter <= 0x7a;
}

function plainest(value: Value, zone: Zone | undefined): Value {
  if (typeof value === 'boolean') return +value;
  if (value instanceof DateTime) return zone ? firstOccurrence(value, zone) : value;
  if (typeof value !== 'string' || !MAY_CONVERT.test(value)) return value;
  return parseNumber(value) ?? timeIn(value, zone) ?? value;
}

/** A local time that occurs twice may equal either instant, so both have one key. */
const firstOccurrence = ({ ms, ticks }: DateTime, zone: Zone) => new DateTime(zone.instantOf(zone.wallOf(ms)), ticks);

/** Text that is no time can still equal other text, so it must not fail here. */
function timeIn(text: string, zone: Zone | undefined): DateTime | undefined {
  const time = unlessDataError(() => evidentDateTime(text, { zone, arrivalMs: 0 }));
  return time && zone ? unlessDataError(() => firstOccurrence(time, zone)) : time;
}
