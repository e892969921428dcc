import type { SqlRecord } from '../values/value.js';

/** An event matches it if it arrived at `fromMs` or later, and before `untilMs`. One with no arrival needs it to have no end. */
export interface ReferenceRow {
  readonly record: SqlRecord;
  readonly fromMs: number;
  /** Whoever gave the row ends it by setting this. */
  untilMs: number;
}

export interface ReferenceChange {
  readonly added: readonly ReferenceRow[];
  /** No event to come would match these, so this only frees memory. */
  readonly dropped: readonly ReferenceRow[];
}

/** Makes rows that hold at all times, as those of a file do. */
export const timeless = (records: readonly SqlRecord[]): ReferenceRow[] =>
  records.map((record) => ({ record, fromMs: -Infinity, untilMs: Infinity }));
