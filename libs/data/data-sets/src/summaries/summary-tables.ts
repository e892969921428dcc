import type { Sql } from '#platform/postgres';
import { declaredField, sqlOf } from '../tables/columns.js';
import type { SummarisedLayout } from '../tables/layout.js';
import { measureColumns } from './summary-sql.js';
import { noteHoursOf } from './unsummarised.js';

const summaryTables = ({ tables }: SummarisedLayout) => [tables.hours, tables.days, tables.expired];

export async function createSummaryTables(sql: Sql, layout: SummarisedLayout): Promise<void> {
  const { tables, series, measures } = layout;
  const parts = measureColumns(measures);
  const ofType = (wanted: string) => parts.filter(([, type]) => type === wanted).map((part) => part.join(' '));
  for (const table of summaryTables(layout)) {
    const times = ['_period', '_last_time', ...(table === tables.expired ? ['_first_time', '_last_arrival'] : [])];
    const columns = [
      ...times.map((name) => `${name} timestamptz NOT NULL`),
      ...(table === tables.expired ? ['_next_id bigint NOT NULL'] : []),
      '_rows bigint NOT NULL',
      ...ofType('bigint'),
      ...series.map(declaredField),
      ...ofType('numeric'),
    ];
    await sql.rows(`CREATE TABLE ${table} (${columns.join(', ')})`);
    await sql.rows(`CREATE INDEX ON ${table} (_period) WITH (fillfactor = 100)`);
    if (series.length > 0)
      await sql.rows(`CREATE INDEX ON ${table} (${sqlOf(series).join()}, _period) WITH (fillfactor = 100)`);
  }
  await sql.rows(`CREATE INDEX ON ${tables.expired} (_last_arrival)`);
}

/** Earlier rows hold null for a new measure, so their summaries stay right. With another time, they are made again. */
export async function extendSummaryTables(sql: Sql, before: SummarisedLayout, after: SummarisedLayout): Promise<void> {
  const added = measureColumns(after.measures.slice(before.measures.length)).map(
    ([name, type]) => `ADD ${name} ${type}${type === 'bigint' ? ' DEFAULT 0' : ''}`,
  );
  if (added.length > 0)
    for (const table of summaryTables(after)) await sql.rows(`ALTER TABLE ${table} ${added.join()}`);
  if (before.keepsSummaries && !after.keepsSummaries) await deleteKeptSummaries(sql, after, 'infinity');
  if (after.seriesTime.sql === before.seriesTime.sql) return;
  await sql.rows(`TRUNCATE ${after.tables.hours}, ${after.tables.days}`);
  const times = `SELECT ${after.seriesTime.sql} FROM ${after.tables.rows} UNION ALL SELECT _period FROM ${after.tables.expired}`;
  await sql.rows(noteHoursOf(after, times));
}

/** Deletes the summaries that have outlived their rows, if all those rows arrived before this time. */
export async function deleteKeptSummaries(
  sql: Sql,
  layout: SummarisedLayout,
  before: Date | 'infinity',
): Promise<void> {
  await sql.rows(
    `WITH deleted AS (DELETE FROM ${layout.tables.expired} WHERE _last_arrival < $1 RETURNING _period)
     ${noteHoursOf(layout, 'SELECT _period FROM deleted')}`,
    [before],
  );
}
