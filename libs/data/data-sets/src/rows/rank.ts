// Of two events with one key, the higher stays. Live events outrank backfill, which goes by its own time first. Then
// they go by their arrival, and last by their places in the log. One that a later event of its own request supersedes
// is below all others of its kind.
import { itemAt } from '#core/base';
import { seriesColumns } from '#core/definitions';
import type { NewVersion } from '../catalog.js';
import { columnSql } from '../tables/columns.js';

export interface Origin {
  readonly isBackfill: boolean;
  readonly isSuperseded: boolean;
  readonly partition: number;
  readonly offset: number;
  /** This is its place in the record, which may hold an array of events. */
  readonly index: number;
}

export interface Ranked {
  readonly arrivalMs: number;
  /** Together, these two are the digits of `_rank`. */
  readonly rankHigh: number;
  readonly rankLow: number;
  /** It is the event's own time for backfill, and else empty. */
  readonly backfillTime: string;
}

const PARTITIONS = 1024;
const LOW_DIGITS = 15;
/** The events of a record come in one batch, whose own order decides among those past this place. */
const LAST_INDEX = 999;

export const rankHigh = ({ isBackfill, isSuperseded, partition }: Origin): number =>
  ((isBackfill ? 0 : 2) + (isSuperseded ? 0 : 1)) * PARTITIONS + partition;
export const rankLow = ({ offset, index }: Origin): number => offset * (LAST_INDEX + 1) + Math.min(index, LAST_INDEX);
export const rankText = ({ rankHigh, rankLow }: Ranked): string => rankHigh + `${rankLow}`.padStart(LOW_DIGITS, '0');

export function compareRanks(a: Ranked, b: Ranked): number {
  const by = (part: (row: Ranked) => number | string) => (part(a) < part(b) ? -1 : Number(part(a) > part(b)));
  return (
    by((row) => Math.floor(row.rankHigh / PARTITIONS / 2)) ||
    by((row) => row.backfillTime.replace('Z', '')) ||
    by((row) => Math.floor(row.rankHigh / PARTITIONS)) ||
    by((row) => row.arrivalMs) ||
    by((row) => row.rankHigh) ||
    by((row) => row.rankLow)
  );
}

/** Gives a value that sorts a stored row as `compareRanks` does. */
export function rankSql({ definition, columns }: NewVersion, row: string): string {
  const standing = `${row}._rank / ${PARTITIONS}${'0'.repeat(LOW_DIGITS)}`;
  const { time, key } = seriesColumns(definition, columns);
  const timeSql =
    time === undefined || key.includes(time) ? undefined : columnSql(itemAt(columns, time), time, `${row}.`);
  const first = timeSql
    ? [`${standing} / 2`, `coalesce(CASE WHEN ${standing} < 2 THEN ${timeSql} END, '-infinity')`]
    : [];
  return `(${[...first, standing, `${row}._enqueued_time`, `${row}._rank`].join(', ')})`;
}
