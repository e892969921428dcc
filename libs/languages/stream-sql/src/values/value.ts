import { DataError } from './data-error.js';
import { DateTime } from './date-time.js';

/** This is a float with no fraction. The dialect tells `2.0` from `2`, and a JavaScript number cannot. */
export class WholeFloat {
  constructor(readonly value: number) {}
}

export type SqlRecord = ReadonlyMap<string, Value>;

/**
 * Values are never changed. A `number` is a bigint if it is whole, and otherwise a float.
 * A `bigint` stands only for what lies beyond the safe integers. `float` and `integer` keep to this.
 */
export type Value = null | boolean | string | Numeric | DateTime | readonly Value[] | SqlRecord;
export type Present = NonNullable<Value>;
export type Numeric = number | bigint | WholeFloat;

export const TYPE_NAMES = ['bigint', 'float', 'nvarchar(max)', 'datetime', 'bit', 'record', 'array'] as const;
export type TypeName = (typeof TYPE_NAMES)[number];

export const isArray = (value: unknown): value is readonly Value[] => Array.isArray(value);
export const isNumeric = (value: unknown): value is Numeric =>
  typeof value === 'number' || value instanceof WholeFloat || typeof value === 'bigint';
export const isInteger = (value: Value): value is number | bigint =>
  Number.isInteger(value) || typeof value === 'bigint';

export function float(value: number): Numeric {
  if (Number.isInteger(value)) return new WholeFloat(value + 0);
  if (Number.isFinite(value)) return value;
  throw new DataError(Number.isNaN(value) ? 'The result is not a number.' : 'A number is too large for a float.');
}

export function integer(value: bigint): number | bigint {
  if (BigInt.asIntN(64, value) !== value) throw new DataError('A number is too large for a bigint.');
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

export const doubleOf = (value: Numeric): number =>
  typeof value === 'number' ? value : typeof value === 'bigint' ? Number(value) : value.value;

export function typeOf(value: Present): TypeName {
  if (typeof value === 'string') return 'nvarchar(max)';
  if (typeof value === 'boolean') return 'bit';
  if (isNumeric(value)) return isInteger(value) ? 'bigint' : 'float';
  return value instanceof DateTime ? 'datetime' : isArray(value) ? 'array' : 'record';
}
