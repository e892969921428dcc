import type { Counters } from '#core/api';
import type { Cause } from '../rows/heads.js';
import type { Value } from '../values/value.js';
import type { Results } from './results.js';

/** This is a row that a step could not use. */
export interface Failure {
  readonly step: string;
  readonly reason: string;
  /** It counts microseconds since 1970. */
  readonly time: number;
  readonly cause: Cause;
  /** A window's row has these, since no event could show what it was. */
  readonly values: readonly Value[];
  readonly isLate: boolean;
  /** This is whose clock gave its time, if that is known. */
  readonly sender: string | undefined;
  /** The query's own terms keep it out, so the results are what the query asks for. */
  readonly isExcluded: boolean;
  /** These are the outputs that miss it. Any others have had it. */
  readonly outputs: readonly string[];
}

/** Takes what a query gives. */
export interface Sink {
  write(output: string, results: Results): void;
  fail(failure: Failure): void;
}

export const COUNTER_NAMES = ['in', 'out', 'filtered', 'late', 'adjusted', 'failed'] as const;

export const noCounts = (): Counters => ({ in: 0, out: 0, filtered: 0, late: 0, adjusted: 0, failed: 0 });
