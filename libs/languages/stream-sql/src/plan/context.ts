import type { QueryText } from '#languages/syntax';
import type { Call, Name } from '../syntax/tree.js';
import type { Locale } from '../values/convert.js';

/** This is what all the expressions of a query share. */
export interface Context {
  readonly query: QueryText;
  readonly locale: Locale;
  /** It is told of each call that needs the sandbox. */
  usesSandbox(call: Call): void;
  /** It is told of each zone that the query names. */
  usesZone(name: Name): void;
}
