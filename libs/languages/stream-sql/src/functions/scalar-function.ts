import type { Locale } from '../values/convert.js';
import type { DatePart } from '../values/units.js';
import type { Value } from '../values/value.js';

/** This is what is fixed for one call in a query. */
export interface CallSite {
  readonly locale: Locale;
  /** Only a function with `takesDatePart` has a use for it. */
  readonly part: DatePart;
}

export interface ScalarFunction {
  /** It is spelt as in the manual. */
  readonly name: string;
  /** These are the least and the most arguments, not counting a date part. */
  readonly arity: readonly [number, number];
  /** The first argument is a word such as `second`. */
  readonly takesDatePart?: true;
  /** Without this, a NULL argument gives NULL and the function is not called. */
  readonly takesNull?: true;
  /** Azure's reference does not list it. */
  readonly isOurs?: true;
  /** Throws `DataError` for a value that it cannot use. */
  call(values: readonly Value[], site: CallSite): Value;
}
