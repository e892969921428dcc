import { toBit, toDateTime, toNumeric, type Locale } from './convert.js';
import { DataError } from './data-error.js';
import { DateTime } from './date-time.js';
import { toJson } from './json-writer.js';
import { isRecord } from './record.js';
import { isArray, isNumeric, TYPE_NAMES, typeOf, WholeFloat, type Numeric, type Present, type Value } from './value.js';

const sign = <Kind>(a: Kind, b: Kind) => (a < b ? -1 : a > b ? 1 : 0);
const plain = (value: Numeric) => (value instanceof WholeFloat ? value.value : value);
const isScalar = (value: Present) => !isRecord(value) && !isArray(value);

/** Compares as the operators do, so text takes the type of the other side. */
export function compare(a: Present, b: Present, locale: Locale): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (typeof a === 'string' && typeof b === 'string')
    return locale.ignoreCase ? sign(a.toLowerCase(), b.toLowerCase()) : sign(a, b);
  if (!isScalar(a) || !isScalar(b)) throw new DataError(`A ${typeOf(a)} and a ${typeOf(b)} cannot be compared.`);
  if (a instanceof DateTime || b instanceof DateTime) {
    const first = toDateTime(a, locale);
    const second = toDateTime(b, locale);
    return first.ms - second.ms || first.ticks - second.ticks;
  }
  if (!isNumeric(a) && !isNumeric(b)) return +toBit(a) - +toBit(b);
  return sign(plain(toNumeric(a)), plain(toNumeric(b)));
}

export function areEqual(a: Present, b: Present, locale: Locale): boolean {
  if (a === b) return true;
  if (typeof a === 'string' && typeof b === 'string' && !locale.ignoreCase) return false;
  return isScalar(a) && isScalar(b) ? compare(a, b, locale) === 0 : keyOf(a, locale) === keyOf(b, locale);
}

const rankOf = (value: Value) => (value === null ? -1 : isNumeric(value) ? 0 : TYPE_NAMES.indexOf(typeOf(value)));

/** Sorting must not fail, so NULL comes first, and then each type by itself. */
export function order(a: Value, b: Value, locale: Locale): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  return rankOf(a) - rankOf(b) || (a !== null && b !== null && isScalar(a) ? compare(a, b, locale) : 0);
}

export type Key = string | number | bigint | boolean | null;

/** The key is equal, as a `Map` sees it, for values that belong to one group. */
export function keyOf(value: Value, locale: Locale): Key {
  if (typeof value === 'string' && value.charCodeAt(0) !== 0) return locale.ignoreCase ? value.toLowerCase() : value;
  if (typeof value !== 'object' && typeof value !== 'string') return value;
  if (value === null || value instanceof WholeFloat) return value && value.value;
  return `\0${spell(value, locale)}`;
}

function spell(value: Value, locale: Locale): string {
  if (typeof value === 'string') return `${value.length}"${locale.ignoreCase ? value.toLowerCase() : value}`;
  if (isArray(value)) return `[${value.map((item) => spell(item, locale)).join()}]`;
  if (isRecord(value))
    return `{${[...value]
      .map((member) => spell(member, locale))
      .sort()
      .join()}}`;
  if (value instanceof DateTime) return toJson(value.inZone(undefined));
  return value instanceof WholeFloat ? `${value.value}` : toJson(value);
}

export const keyOfAll = (values: readonly Value[], locale: Locale): Key =>
  keyOf(values.length > 1 ? values : (values[0] ?? null), locale);
