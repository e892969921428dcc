import type { Counters } from '#core/api';
import type { SqlRecord } from '../values/value.js';
import type { Row } from './row.js';

/** This is a row that a step could not use. */
export interface Failure extends Row {
  readonly step: string;
  readonly reason: string;
  readonly isLate: boolean;
  /** The query's own terms keep it out, so the results are what the query asks for. */
  readonly isExcluded: boolean;
  /** These are the outputs that miss it. Any others have had it. */
  readonly outputs: readonly string[];
}

/** Takes what a query gives. */
export interface Sink {
  /** It may throw `DataError`, which makes the row a failure. */
  write(output: string, record: SqlRecord, row: Row): void;
  fail(failure: Failure): void;
}

export const COUNTER_NAMES = ['in', 'out', 'filtered', 'late', 'adjusted', 'failed'] as const;

export const noCounts = (): Counters => ({ in: 0, out: 0, filtered: 0, late: 0, adjusted: 0, failed: 0 });
