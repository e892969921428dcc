import type { Column } from '../rows/column.js';
import type { Rows } from '../rows/rows.js';
import { SECOND } from '../values/units.js';

/** This says how TIMESTAMP BY treats events that come out of order. docs/reference/sql-time.md explains each. */
export interface TimePolicy {
  readonly name: 'exact' | 'adjust' | 'drop';
  readonly outOfOrderSeconds?: number;
  /** With -1 there is no limit. `exact` has no use for it. */
  readonly lateArrivalSeconds?: number;
}

export const outOfOrderOf = ({ name, outOfOrderSeconds }: TimePolicy): number =>
  Math.round((outOfOrderSeconds ?? (name === 'exact' ? 5 : 0)) * SECOND);

export const EARLY_LIMIT = 300 * SECOND;
/** This is the limit of `exact`. Transit must not turn a clock that is just at the limit into one that is over it. */
export const EARLIEST = EARLY_LIMIT + 10 * SECOND;

/** This is an outage of 30 s, and the time to connect again. */
export const OUTAGE = 32 * SECOND;

/** Judges the times of one input's events, and tells how far time has come. All is in microseconds. */
export interface Timekeeper {
  /** Gives the time at which the event counts, or nothing if it is dropped. `senders` are the keys of whose time it is. */
  admit(rows: Rows, row: number, time: number, senders: readonly Column[], horizon: number): number | undefined;
  /** Notes the sender of a dead letter that is replayed. */
  replay?(rows: Rows, row: number, time: number, senders: readonly Column[]): void;
  /** No event is expected before this. It is asked at whole seconds of arrival, so a backlog gets the same answers. */
  watermarkAt(clock: number): number;
}
