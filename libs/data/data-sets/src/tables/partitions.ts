import { DAY_MS } from '#core/base';
import type { Sql } from '#platform/postgres';
import type { Layout } from './layout.js';
import { ALL_TIME, holds, newBounds, type Bounds } from './partition-bounds.js';

/** A table that is not divided is listed as one partition for all time. */
export interface Partition extends Bounds {
  readonly id: number;
  /** None of its rows arrived before this. */
  readonly firstArrivalMs: number;
}

export const PARTITION = `id, from_ms AS "fromMs", until_ms AS "untilMs", first_arrival_ms AS "firstArrivalMs"`;

export const tableOf = (layout: Layout, { id }: Partition): string =>
  layout.partitionTime ? layout.partition(id) : layout.tables.rows;

/** Gives the bounds as values of the column that divides the table. */
const boundsSql = ({ partitionTime }: Layout, { fromMs, untilMs }: Bounds): string[] =>
  [fromMs, untilMs]
    .map((ms) => `to_timestamp('${ms / 1000}')`)
    .map((time) => (partitionTime?.dataType === 'Date' ? `(${time} AT TIME ZONE 'UTC')::date` : time));

export interface Arrivals {
  /** These are values of the column that divides the table. One time of each day is enough. */
  readonly timesMs: readonly number[];
  readonly firstArrivalMs: number;
}

/** Gives the partitions for rows that are about to be written, and makes those that are missing. */
export async function partitionsFor(
  sql: Sql,
  layout: Layout,
  retentionDays: number | null,
  { timesMs, firstArrivalMs }: Arrivals,
): Promise<Partition[]> {
  const read = (fromMs: number, toMs: number) =>
    sql.rows<Partition>(
      `SELECT ${PARTITION} FROM data_set_partitions WHERE definition_id = $1 AND until_ms > $2 AND from_ms <= $3`,
      [layout.id, fromMs, toMs],
    );
  let known = await read(Math.min(...timesMs), Math.max(...timesMs));
  const isMissing = (timeMs: number) => !known.some((partition) => holds(partition, timeMs));
  if (timesMs.some(isMissing)) {
    // This keeps out only others who make partitions. Readers and writers go on.
    await sql.rows(`LOCK ONLY ${layout.tables.rows} IN SHARE UPDATE EXCLUSIVE MODE`);
    known = await read(-Infinity, Infinity);
    for (const timeMs of timesMs) {
      if (!isMissing(timeMs)) continue;
      const bounds = layout.partitionTime ? newBounds(timeMs, known, Date.now(), retentionDays) : ALL_TIME;
      known.push(await create(sql, layout, bounds, firstArrivalMs));
    }
  }

  const partitions = known.filter((partition) => timesMs.some((timeMs) => holds(partition, timeMs)));
  const isBehind = firstArrivalMs < Date.now() - (retentionDays ?? Infinity) * DAY_MS;
  const changed = partitions.filter((partition) => isBehind || firstArrivalMs < partition.firstArrivalMs);
  for (const { id } of changed.sort((a, b) => a.id - b.id))
    await sql.rows(
      `UPDATE data_set_partitions
       SET first_arrival_ms = least(first_arrival_ms, $2), behind_at = CASE WHEN $3 THEN now() ELSE behind_at END
       WHERE id = $1`,
      [id, firstArrivalMs, isBehind],
    );
  return partitions;
}

async function create(sql: Sql, layout: Layout, bounds: Bounds, firstArrivalMs: number): Promise<Partition> {
  const partition = await sql.row<Partition>(
    `INSERT INTO data_set_partitions (definition_id, from_ms, until_ms, first_arrival_ms) VALUES ($1, $2, $3, $4)
     RETURNING ${PARTITION}`,
    [layout.id, bounds.fromMs, bounds.untilMs, firstArrivalMs],
  );
  if (!layout.partitionTime) return partition;
  const table = tableOf(layout, partition);
  const [from, until] = boundsSql(layout, bounds);
  // `PARTITION OF` would wait for every reader.
  await sql.rows(`CREATE TABLE ${table} (LIKE ${layout.tables.rows})`);
  await sql.rows(`ALTER TABLE ${layout.tables.rows} ATTACH PARTITION ${table} FOR VALUES FROM (${from}) TO (${until})`);
  return partition;
}
