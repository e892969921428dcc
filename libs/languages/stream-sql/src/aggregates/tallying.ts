import type { Evaluate } from '../run/row.js';
import { float } from '../values/value.js';

/** An aggregate has `TOTALS` numbers in a tally, at these places. Its value is a sum, or the best so far. */
export const COUNT = 0;
export const VALUE = 1;
export const IS_FLOAT = 2;
export const TOTALS = 3;

/** This is how a tally works out an aggregate. */
export interface Tallying {
  readonly way: 'count' | 'sum' | 'least' | 'most';
  /** These lead to its field. With none, every row counts. */
  readonly names: readonly string[] | undefined;
}

export function tallying(way: Tallying['way'], { form }: Evaluate): Tallying | undefined {
  if (form?.kind === 'field') return { way, names: form.names };
  return way === 'count' && form?.kind === 'literal' && form.value !== null ? { way, names: undefined } : undefined;
}

/** Gives what folding the values would have given. */
export function partialAt(way: Tallying['way'], numbers: Float64Array, at: number): unknown {
  const count = numbers[at + COUNT]!;
  const value = numbers[at + VALUE]!;
  const isFloat = numbers[at + IS_FLOAT] === 1;
  if (count === 0) return null;
  if (way === 'count') return count;
  if (way === 'sum') return { sum: value, count, isFloat };
  return isFloat ? float(value) : value;
}
