import { localesOf, type Row } from '../run/row.js';
import { order } from '../values/compare.js';
import { expected, parseNumber, type Locale } from '../values/convert.js';
import { evidentDateTime } from '../values/date-time.js';
import { isRecord } from '../values/record.js';
import { isArray, type Value } from '../values/value.js';

/** Gives what a value of a row ranks as. */
export type Ranking = (value: Value, row: Row) => Value;

/** Text that was not cast ranks as the number or the time that it spells, so that "10" is above "9". */
export function rankingOf(isText: boolean, locale: Locale): Ranking {
  const localeOf = localesOf(locale);
  return (value, row) => {
    if (isRecord(value) || isArray(value)) throw expected('a single value', value);
    if (typeof value !== 'string' || isText) return value;
    return parseNumber(value) ?? evidentDateTime(value, localeOf(row)) ?? value;
  };
}

/** This is a single value, or else text that ranks as something else, beside that. */
export type Contender = Value | readonly [rank: Value, text: string];

export const contenderOf = (value: Value, rank: Value): Contender => (rank === value ? value : [rank, value]);

export const rankOf = (contender: Contender): Value => (isArray(contender) ? (contender[0] ?? null) : contender);

export const valueOf = (contender: Contender): Value => (isArray(contender) ? (contender[1] ?? null) : contender);

/** Texts of one rank, such as "7" and "007", go by their letters, so that the order of events does not decide. */
export function orderContenders(a: Contender, b: Contender, locale: Locale): number {
  if (!isArray(a) && !isArray(b)) return order(a, b, locale);
  return order(rankOf(a), rankOf(b), locale) || order(valueOf(a), valueOf(b), locale);
}
