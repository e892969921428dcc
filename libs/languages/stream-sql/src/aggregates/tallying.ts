import type { Evaluate } from '../run/row.js';
import { float } from '../values/value.js';

/** The places of an aggregate's numbers in a tally, and how many those are. Its value is a sum, or the best so far. */
export const COUNT = 0;
export const VALUE = 1;
export const IS_FLOAT = 2;
export const TOTALS = 3;

/** How a tally works out an aggregate. */
export interface Tallying {
  readonly way: 'count' | 'sum' | 'least' | 'most';
  /** Of its field. With none, every row counts. */
  readonly names: readonly string[] | undefined;
}

export function tallying(way: Tallying['way'], { form }: Evaluate): Tallying | undefined {
  if (form?.kind === 'field') return { way, names: form.names };
  return way === 'count' && form?.kind === 'literal' && form.value !== null ? { way, names: undefined } : undefined;
}

/** What folding the values would have given. */
export function partialAt(way: Tallying['way'], numbers: Float64Array, at: number): unknown {
  const count = numbers[at + COUNT]!;
  const value = numbers[at + VALUE]!;
  const isFloat = numbers[at + IS_FLOAT] === 1;
  if (count === 0) return null;
  if (way === 'count') return count;
  if (way === 'sum') return { sum: value, count, isFloat };
  return isFloat ? float(value) : value;
}
