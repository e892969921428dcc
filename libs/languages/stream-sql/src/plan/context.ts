import type { QueryText } from '#languages/syntax';
import type { Call } from '../syntax/tree.js';
import type { Locale } from '../values/convert.js';

/** What all the expressions of a query share. */
export interface Context {
  readonly query: QueryText;
  readonly locale: Locale;
  /** Told of each call that needs the sandbox. */
  usesSandbox(call: Call): void;
}
