import { isNoReading } from '#core/scanner';
import { order } from '../values/compare.js';
import { expected, parseNumber, type Locale } from '../values/convert.js';
import { evidentDateTime } from '../values/date-time.js';
import { isRecord } from '../values/record.js';
import { isArray, type Value } from '../values/value.js';

/** Text that was not cast ranks as the number or the time that it spells, so that "10" is above "9". */
export function rank(value: Value, isText: boolean, locale: Locale): Value {
  if (isRecord(value) || isArray(value)) throw expected('a single value', value);
  if (typeof value !== 'string' || isText) return value;
  return parseNumber(value) ?? evidentDateTime(value, locale) ?? (isNoReading(value) ? null : value);
}

/** This is a single value, or else text that ranks as something else, beside that. */
export type Contender = Value | readonly [rank: Value, text: string];

export const contenderOf = (value: Value, ranked: Value): Contender =>
  ranked === value || ranked === null ? ranked : [ranked, value];

export const rankOf = (contender: Contender): Value => (isArray(contender) ? (contender[0] ?? null) : contender);

export const valueOf = (contender: Contender): Value => (isArray(contender) ? (contender[1] ?? null) : contender);

/** Texts of one rank, such as "7" and "007", go by their letters, so that the order of events does not decide. */
export function orderContenders(a: Contender, b: Contender, locale: Locale): number {
  if (!isArray(a) && !isArray(b)) return order(a, b, locale);
  return order(rankOf(a), rankOf(b), locale) || order(valueOf(a), valueOf(b), locale);
}
