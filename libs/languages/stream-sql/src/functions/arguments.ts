import { toInteger } from '../values/convert.js';
import { DataError } from '../values/data-error.js';
import type { Present, Value } from '../values/value.js';
import type { CallSite, ScalarFunction } from './scalar-function.js';

/** Declares a function that is never called with NULL. `Values` states what its arity already ensures. */
export function scalar<Values extends readonly (Present | undefined)[] = [Present, Present, Present, Present]>(
  name: string,
  arity: number | ScalarFunction['arity'],
  call: (values: Values, site: CallSite) => Value,
): ScalarFunction {
  return { name, arity: typeof arity === 'number' ? [arity, arity] : arity, call: call as ScalarFunction['call'] };
}

/** A count or a position. Beyond 2^53 its last digits do not matter. */
export const toWhole = (value: Present): number => Number(toInteger(value));

export const TEXT_LENGTH_MAX = 4_000_000;

/** To be asked before the text is built. */
export function checkTextLength(length: number): void {
  if (length > TEXT_LENGTH_MAX)
    throw new DataError(`The text would be longer than the limit of ${TEXT_LENGTH_MAX} characters.`);
}
