import { ExactNumber, isJsonObject, isoParts, plainText } from '#core/base';
import { plainDecimal } from './decimal.js';
import type { ScalarType } from './definition.js';
import { Refusal } from './refusal.js';
import { usualTime, type Clock } from './time.js';

/** Gives the value's one spelling as text, which Postgres reads too. */
export type ScalarReader = (value: unknown, clock: Clock, arrivalMs?: number) => string | Refusal;

export function expected(what: string, value: unknown): Refusal {
  const found = Array.isArray(value) ? 'an array' : isJsonObject(value) ? 'an object' : plainText(String(value), 40);
  return new Refusal(`Expected ${what}, not ${typeof value === 'string' ? `"${found}"` : found}.`);
}

/** Strings count too, since many senders quote numbers to keep their digits. */
export function decimalOf(value: unknown): string | Refusal | undefined {
  // JavaScript spells these without an exponent.
  if (typeof value === 'number' && Math.abs(value) >= 1e-6 && Math.abs(value) < 1e21) return `${value}`;
  const isNumeric = typeof value === 'number' || typeof value === 'string' || value instanceof ExactNumber;
  return isNumeric ? plainDecimal(String(value)) : undefined;
}

function wholeNumber(bits: bigint): ScalarReader {
  const limit = 1n << (bits - 1n);
  return (value) => {
    const text = decimalOf(value);
    if (typeof text !== 'string' || text.includes('.')) return expected('a whole number', value);
    if (text.length < 10 || (BigInt(text) >= -limit && BigInt(text) < limit)) return text;
    return expected(`a whole number from ${-limit} to ${limit - 1n}`, value);
  };
}

export const SCALAR_READERS: Record<ScalarType, ScalarReader> = {
  String: (value) => (typeof value === 'string' ? value : expected('a string', value)),
  Integer: wholeNumber(32n),
  Long: wholeNumber(64n),
  Decimal: (value) => decimalOf(value) ?? expected('a number', value),

  Boolean(value) {
    if (typeof value === 'boolean') return value ? 'true' : 'false';
    return value === 'true' || value === 'false' ? value : expected('true or false', value);
  },

  Date(value) {
    const parts = typeof value === 'string' ? isoParts(value) : undefined;
    // Spreadsheets and .NET write a day as its midnight.
    if (parts && (parts.time ?? '00:00:00') === '00:00:00' && Number(parts.fraction) === 0) return parts.date;
    return expected('a day such as "2030-01-31"', value);
  },

  DateTime(value, clock, arrivalMs) {
    const usual = typeof value === 'string' && usualTime(value);
    if (usual) return usual;
    const parts = typeof value === 'string' ? isoParts(value) : undefined;
    if (parts && !parts.mayBeCode) return clock.fromParts(parts, arrivalMs);
    const count = decimalOf(value);
    // Digits alone are a count wherever the definition says what they count.
    if (parts && !(count && clock.hasEpochUnit)) return clock.fromParts(parts, arrivalMs);
    return typeof count === 'string'
      ? clock.fromEpoch(count)
      : expected('a time such as "2030-01-31T08:00:00Z"', value);
  },
};

export function scalarJson(dataType: ScalarType, text: string): string {
  if (dataType === 'String') return JSON.stringify(text);
  return dataType === 'Date' || dataType === 'DateTime' ? `"${text}"` : text;
}
