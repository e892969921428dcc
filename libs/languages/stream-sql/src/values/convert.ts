import { plainText } from '#core/base';
import { isNoReading } from '#core/scanner';
import { DataError, NoReading } from './data-error.js';
import { DateTime, parseDateTime, type LocalTimes } from './date-time.js';
import { toJson } from './json-writer.js';
import {
  doubleOf,
  float,
  integer,
  isInteger,
  isNumeric,
  typeOf,
  type Numeric,
  type Present,
  type TypeName,
  type Value,
} from './value.js';

/** These are a job's choices that bear on what a value means. Its zone is that of windows too. */
export interface Locale extends LocalTimes {
  /** This tells whether comparisons, LIKE and keys ignore letter case. */
  readonly ignoreCase?: boolean;
}

export const expected = (what: string, value: Value): DataError =>
  new DataError(`Expected ${what}, not ${plainText(toJson(value), 60)}.`);

const NUMBER = /^[+-]?(?:\d+(\.\d*)?|(\.\d+))(e[+-]?\d+)?$/i;

/** Gives nothing if the text is no number. */
export function parseNumber(written: string): Numeric | undefined {
  const text = written.trim();
  const [found, fraction, bareFraction, exponent] = NUMBER.exec(text) ?? [];
  if (!found) return undefined;
  const double = Number(text);
  if (fraction ?? bareFraction ?? exponent) return Number.isFinite(double) ? float(double) : undefined;
  if (Number.isSafeInteger(double)) return double + 0;
  if (Math.abs(double) <= 2 ** 63 && BigInt.asIntN(64, BigInt(text)) === BigInt(text)) return BigInt(text);
  return Number.isFinite(double) ? float(double) : undefined;
}

const NO_READING = new NoReading('A sensor gave no reading.');

/** Numeric text counts, and so does a bit. */
export function toNumeric(value: Present): Numeric {
  if (isNumeric(value)) return value;
  const number = typeof value === 'string' ? parseNumber(value) : typeof value === 'boolean' ? +value : undefined;
  if (number !== undefined) return number;
  throw typeof value === 'string' && isNoReading(value) ? NO_READING : expected('a number', value);
}

export const toDouble = (value: Present): number => (typeof value === 'number' ? value : doubleOf(toNumeric(value)));

/** A fraction is cut off. */
export function toInteger(value: Present): number | bigint {
  const number = toNumeric(value);
  return isInteger(number) ? number : integer(BigInt(Math.trunc(doubleOf(number))));
}

/** Spells any single value as JSON would. */
export function toText(value: Present): string {
  if (typeof value === 'string') return value;
  if (isNumeric(value)) return typeof value === 'bigint' ? `${value}` : `${doubleOf(value)}`;
  if (typeof value === 'boolean' || value instanceof DateTime) return value.toString();
  throw expected('text', value);
}

export function toDateTime(value: Present, locale: Locale): DateTime {
  const time = typeof value === 'string' ? parseDateTime(value, locale) : value;
  if (time instanceof DateTime) return time;
  const error = expected('a datetime such as "2030-01-31T08:00:00Z"', value);
  if (isNumeric(value)) error.message += " For a count since 1970, write DATEADD(second, x, '1970-01-01T00:00:00Z').";
  throw error;
}

export function toBit(value: Present): boolean {
  if (typeof value === 'boolean') return value;
  if (typeof value === 'string' && /^(true|false)$/i.test(value)) return value.length === 4;
  return toDouble(value) !== 0;
}

export function cast(value: Value, type: TypeName, locale: Locale): Value {
  if (value === null) return null;
  if ((type === 'bigint' || type === 'float') && typeof value === 'string' && isNoReading(value)) return null;
  switch (type) {
    case 'bigint':
      return toInteger(value);
    case 'float':
      return float(toDouble(value));
    case 'nvarchar(max)':
      return toText(value);
    case 'datetime':
      return toDateTime(value, locale);
    case 'bit':
      return toBit(value);
    default:
      if (typeOf(value) !== type) throw expected(type === 'array' ? 'an array' : 'a record', value);
      return value;
  }
}
