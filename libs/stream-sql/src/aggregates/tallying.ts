import type { Evaluate } from '../run/row.js';
import { float, type Value } from '../values/value.js';

/** How many cells each has. The first counts its values. */
export const CELLS = 3;

/** How an aggregate adds up plain numbers in the cells of a column, where no row costs an object. */
export interface Tallying<Partial = unknown> {
  readonly input: Evaluate;
  /** It needs no number, only a value. */
  readonly takesAny?: true;
  /** The count includes this value already. */
  add(cells: Float64Array, at: number, value: number, isFloat: boolean): void;
  /** What folding those values would have given. There is at least one. */
  partialAt(cells: Float64Array, at: number): Partial;
}

export const counting = (input: Evaluate): Tallying<number> => ({
  input,
  takesAny: true,
  add() {},
  partialAt: (cells, at) => cells[at]!,
});

export const adding = (input: Evaluate): Tallying<{ sum: number; count: number; isFloat: boolean }> => ({
  input,
  add(cells, at, value, isFloat) {
    cells[at + 1]! += value;
    if (isFloat) cells[at + 2] = 1;
  },
  partialAt: (cells, at) => ({ sum: cells[at + 1]!, count: cells[at]!, isFloat: cells[at + 2] === 1 }),
});

export const ranking = (input: Evaluate, sign: number): Tallying<Value> => ({
  input,
  add(cells, at, value, isFloat) {
    if (cells[at]! > 1 && sign * (value - cells[at + 1]!) <= 0) return;
    cells[at + 1] = value;
    cells[at + 2] = +isFloat;
  },
  partialAt: (cells, at) => (cells[at + 2] === 1 ? float(cells[at + 1]!) : cells[at + 1]!),
});
