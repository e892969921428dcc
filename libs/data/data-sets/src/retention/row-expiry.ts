import type { Sql } from '#platform/postgres';
import type { NewVersion } from '../catalog.js';
import { merged, rowsAsSummaries, startOf, summaryColumns } from '../summaries/summary-sql.js';
import { noteHoursOf } from '../summaries/unsummarised.js';
import { isSummarised, listsSeries, type Layout } from '../tables/layout.js';
import { lockOutWriters } from '../tables/locks.js';
import { WIDTH_SHARE } from '../tables/partition-bounds.js';
import { tableOf, type Partition } from '../tables/partitions.js';
import { isRecorded } from '../versions/recording.js';

const ROWS_AT_ONCE = 10_000;
/** Rows wait a little longer than a partition is wide, for it to be dropped whole. */
const WAIT_SHARE = 1.1 * WIDTH_SHARE;

export interface AgedPartition extends Partition {
  /** One of its rows arrived then, and later ones may have come since. */
  readonly lastArrivalMs: number | null;
}

/** Drops a partition when all its rows have expired. Where late rows keep it, the others are deleted one by one. */
export class RowExpiry {
  /** Rows that arrived before this have expired. */
  readonly beforeMs: number;
  readonly #overdueMs: number;

  constructor(
    private readonly stored: NewVersion,
    private readonly layout: Layout,
    retentionMs: number,
    nowMs: number,
  ) {
    this.beforeMs = nowMs - retentionMs;
    this.#overdueMs = this.beforeMs - (layout.partitionTime ? WAIT_SHARE * retentionMs : 0);
  }

  isDue(partition: AgedPartition): boolean {
    return this.#mayHaveExpired(partition) || partition.firstArrivalMs < this.#overdueMs;
  }

  /** The transaction must hold the lock of the summaries. Returns whether more rows are due. */
  async run(sql: Sql, partition: AgedPartition): Promise<boolean> {
    // Another replica may have been first.
    if (!(await sql.exists('SELECT FROM data_set_partitions WHERE id = $1', [partition.id]))) return false;
    if (this.#mayHaveExpired(partition) && (await this.#dropIfExpired(sql, partition))) return false;
    return partition.firstArrivalMs < this.#overdueMs && this.#deleteSome(sql, partition);
  }

  #mayHaveExpired({ lastArrivalMs }: AgedPartition): boolean {
    return (lastArrivalMs ?? -Infinity) < this.beforeMs;
  }

  async #dropIfExpired(sql: Sql, partition: Partition): Promise<boolean> {
    const { layout } = this;
    const table = tableOf(layout, partition);
    const lastArrival = `SELECT 1000 * date_part('epoch', max(_enqueued_time)) FROM ${table}`;
    const lastMs = await sql.value<number | null>(lastArrival);
    if (lastMs !== null && lastMs >= this.beforeMs) {
      await sql.rows('UPDATE data_set_partitions SET last_arrival_ms = $2 WHERE id = $1', [partition.id, lastMs]);
      return false;
    }
    // Jobs that join the data set learn of deletions from triggers, which a drop would not fire.
    if (lastMs !== null && (await isRecorded(sql, this.stored.id))) return false;

    // While its rows are read, only writers of this partition wait.
    await sql.rows(`LOCK ${table} IN SHARE MODE`);
    if ((await sql.value<number | null>(lastArrival)) !== lastMs) return false;
    if (isSummarised(layout)) await sql.rows(`WITH ${this.#accountingFor(table).join()} SELECT`);
    await lockOutWriters(sql, layout.id);
    await sql.rows(layout.partitionTime ? `DROP TABLE ${table}` : `TRUNCATE ${table}`);
    await sql.rows('DELETE FROM data_set_partitions WHERE id = $1', [partition.id]);
    if (!listsSeries(layout)) return true;
    await sql.rows(`DELETE FROM ${layout.tables.series} WHERE _partitions = ARRAY[$1::integer]`, [partition.id]);
    await sql.rows(
      `UPDATE ${layout.tables.series} SET _partitions = array_remove(_partitions, $1) WHERE $1 = ANY (_partitions)`,
      [partition.id],
    );
    return true;
  }

  async #deleteSome(sql: Sql, partition: Partition): Promise<boolean> {
    const { layout } = this;
    const table = tableOf(layout, partition);
    // Postgres would read the whole table in the hope of meeting such rows soon.
    await sql.rows('SET LOCAL enable_seqscan = off');
    const places = await sql.value<string | null>(
      `SELECT array_agg(ctid)::text FROM (SELECT ctid FROM ${table} WHERE _enqueued_time < $1 LIMIT ${ROWS_AT_ONCE}) expired`,
      [new Date(this.beforeMs)],
    );
    if (places === null) {
      await sql.rows('UPDATE data_set_partitions SET first_arrival_ms = $2 WHERE id = $1', [
        partition.id,
        this.beforeMs,
      ]);
      return false;
    }
    await lockOutWriters(sql, layout.id);
    // Only a statement on the whole table fires its triggers.
    const deletion = `DELETE FROM ${layout.tables.rows}
                      WHERE ctid = ANY ($1::tid[]) AND tableoid = $2::regclass AND _enqueued_time < $3 RETURNING *`;
    const steps = [`deleted AS (${deletion})`, ...this.#accountingFor('deleted')];
    await sql.rows(`WITH ${steps.join()} SELECT`, [places, table, new Date(this.beforeMs)]);
    return true;
  }

  /** Gives the parts of a `WITH` that take these rows out of the summaries, and keep their own if that is asked for. */
  #accountingFor(rows: string): string[] {
    const { layout } = this;
    if (!isSummarised(layout)) return [];
    const noted = `noted AS (${noteHoursOf(layout, `SELECT ${layout.seriesTime.sql} FROM ${rows}`)})`;
    if (!layout.keepsSummaries) return [noted];
    const summaries = merged(layout, {
      period: startOf('hour', '_period'),
      from: `${rowsAsSummaries(layout, rows)} WHERE _period IS NOT NULL`,
      more: [
        'min(_period)',
        'max(_enqueued_time)',
        `(SELECT nextval(pg_get_serial_sequence('${layout.tables.rows}', '_id')))`,
      ],
    });
    const columns = `${summaryColumns(layout)}, _first_time, _last_arrival, _next_id`;
    return [noted, `kept AS (INSERT INTO ${layout.tables.expired} (${columns}) ${summaries})`];
  }
}
