import type { Zone } from '#core/base';
import { evaluateAll, type Evaluate, type Row } from '../run/row.js';
import type { Run } from '../run/stage.js';
import { keyOfAll, type Key } from '../values/compare.js';
import { parseNumber } from '../values/convert.js';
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
function plainest(value: Value, { locale: { zone } }: Run): Value {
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

/** Gives nothing if a key is NULL, which equals nothing. */
export function joinKey(keys: readonly Evaluate[], row: Row, run: Run): Key | undefined {
  const values = evaluateAll(keys, row, run);
  for (let at = 0; at < values.length; at++) values[at] = plainest(values[at] ?? null, run);
  return values.includes(null) ? undefined : keyOfAll(values, run.locale);
}
