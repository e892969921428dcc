import { DataError } from './data-error.js';
import { DateTime } from './date-time.js';
import { ShapedRecord, type Shape } from './record.js';

/** A float with no fraction. The dialect tells `2.0` from `2`, and a JavaScript number cannot. */
export class WholeFloat {
  constructor(readonly value: number) {}
}

export type SqlRecord = ReadonlyMap<string, Value>;

/**
 * Values are never changed. A `number` is a bigint if it is whole, and otherwise a float.
 * A `bigint` stands only for what lies beyond the safe integers. `float` and `integer` keep to this.
 */
export type Value = null | boolean | string | Numeric | DateTime | readonly Value[] | SqlRecord;
export type Numeric = number | bigint | WholeFloat;

export const TYPE_NAMES = ['bigint', 'float', 'nvarchar(max)', 'datetime', 'bit', 'record', 'array'] as const;
export type TypeName = (typeof TYPE_NAMES)[number];

export const isRecord = (value: unknown): value is SqlRecord => value instanceof ShapedRecord || value instanceof Map;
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

export function typeOf(value: NonNullable<Value>): TypeName {
  if (typeof value === 'string') return 'nvarchar(max)';
  if (typeof value === 'boolean') return 'bit';
  if (isNumeric(value)) return isInteger(value) ? 'bigint' : 'float';
  return value instanceof DateTime ? 'datetime' : isArray(value) ? 'array' : 'record';
}

/** The entry of that very name, or else the first in another letter case. */
function named<Entry>(entries: ReadonlyMap<string, Entry>, name: string): Entry | undefined {
  const exact = entries.get(name);
  if (exact !== undefined) return exact;
  const folded = name.toLowerCase();
  for (const other of entries.keys())
    if (other.length === name.length && other.toLowerCase() === folded) return entries.get(other);
  return undefined;
}

/** In any letter case. What is no record has no fields. */
export const fieldOf = (record: Value | undefined, name: string): Value | undefined =>
  isRecord(record) ? named(record, name) : undefined;

/** `fieldOf` for one name in record after record. It looks the name up only when their shape changes. */
export class Field {
  #shape: Shape | undefined;
  #slot: number | undefined;

  constructor(private readonly name: string) {}

  of(record: Value | undefined): Value | undefined {
    if (!(record instanceof ShapedRecord)) return fieldOf(record, this.name);
    if (record.shape !== this.#shape) this.#slot = named((this.#shape = record.shape).slots, this.name);
    return this.#slot === undefined ? undefined : record.slotValues[this.#slot];
  }
}
