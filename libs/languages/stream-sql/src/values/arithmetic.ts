import type { Arithmetic } from '../syntax/tree.js';
import { expected, toNumeric } from './convert.js';
import { DataError } from './data-error.js';
import { doubleOf, float, integer, isInteger, type Present, type Value } from './value.js';

type Operation = (a: Present, b: Present) => Value;

const MAX_TEXT_LENGTH = 4_000_000;

/** Two bigints give a bigint. Anything else gives a float. */
const numeric =
  (onDoubles: (a: number, b: number) => number, onIntegers: (a: bigint, b: bigint) => bigint): Operation =>
  (first, second) => {
    const a = toNumeric(first);
    const b = toNumeric(second);
    const result = onDoubles(doubleOf(a), doubleOf(b));
    if (!isInteger(a) || !isInteger(b)) return float(result);
    const isExact = typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(result);
    return isExact ? result + 0 : integer(onIntegers(BigInt(a), BigInt(b)));
  };

const dividing =
  (operation: Operation): Operation =>
  (a, b) => {
    if (doubleOf(toNumeric(b)) === 0) throw new DataError('Division by zero.');
    return operation(a, b);
  };

function bitsOf(value: Present): bigint {
  const number = toNumeric(value);
  if (!isInteger(number)) throw expected('a bigint or a bit', value);
  return BigInt(number);
}

const bitwise =
  (operation: (a: bigint, b: bigint) => bigint): Operation =>
  (a, b) => {
    const bits = operation(bitsOf(a), bitsOf(b));
    return typeof a === 'boolean' && typeof b === 'boolean' ? bits !== 0n : integer(bits);
  };

const sum = numeric(
  (a, b) => a + b,
  (a, b) => a + b,
);

export const OPERATIONS: Record<Arithmetic, Operation> = {
  '+'(a, b) {
    if (typeof a !== 'string' || typeof b !== 'string') return sum(a, b);
    if (a.length + b.length > MAX_TEXT_LENGTH) throw new DataError(`Text is limited to ${MAX_TEXT_LENGTH} characters.`);
    return a + b;
  },
  '-': numeric(
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  '*': numeric(
    (a, b) => a * b,
    (a, b) => a * b,
  ),
  '/': dividing(
    numeric(
      (a, b) => a / b,
      (a, b) => a / b,
    ),
  ),
  '%': dividing(
    numeric(
      (a, b) => a % b,
      (a, b) => a % b,
    ),
  ),
  '&': bitwise((a, b) => a & b),
  '|': bitwise((a, b) => a | b),
  '^': bitwise((a, b) => a ^ b),
};

export const invert = (value: Present): Value => (typeof value === 'boolean' ? !value : integer(~bitsOf(value)));
