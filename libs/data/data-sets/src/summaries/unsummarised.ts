// Whoever changes rows notes their hours in the same transaction. That costs a batch little, where changing the
// summaries themselves would cost as much again as its rows.
import { columns, type Sql } from '#platform/postgres';
import type { Layout } from '../tables/layout.js';
import { startOf } from './summary-sql.js';

/** With so few series in an hour, such as of a device that sends what it has buffered, the others are not read again. */
export const MAX_NOTED_SERIES = 50;

export interface WrittenHour {
  rows: number;
  /** These are the values of the series' first column. Without them, any series may have changed. */
  series: Set<string> | undefined;
}

/** Each writer has notes of its own, so that none waits for another. */
const noting = (notes: string) => `
  INSERT INTO unsummarised_hours AS noted (definition_id, writer, hour, written_rows, series) ${notes}
  ON CONFLICT (definition_id, hour, writer) DO UPDATE SET
    last_noted_at = now(),
    written_rows = noted.written_rows + excluded.written_rows,
    series = CASE WHEN cardinality(noted.series) + cardinality(excluded.series) <= ${2 * MAX_NOTED_SERIES}
                  THEN ARRAY(SELECT DISTINCT unnest(noted.series || excluded.series)) END`;

const NOTE_WRITTEN = noting(`
  SELECT $1, $2, to_timestamp(hour_ms / 1000), written_rows,
         CASE WHEN series IS NOT NULL THEN ARRAY(SELECT json_array_elements_text(series)) END
  FROM unnest($3::float8[], $4::bigint[], $5::json[]) AS written (hour_ms, written_rows, series)`);

export async function noteWrittenHours(
  sql: Sql,
  id: number,
  writer: string,
  hours: ReadonlyMap<number, WrittenHour>,
): Promise<void> {
  if (hours.size === 0) return;
  const notes = columns([...hours], ([hourMs, { rows, series }]) => [
    hourMs,
    rows,
    series && JSON.stringify([...series]),
  ]);
  await sql.rows(NOTE_WRITTEN, [id, writer, ...notes]);
}

/** Gives the statement that notes the hours of the times that a query gives. */
export const noteHoursOf = ({ id }: Layout, times: string): string =>
  noting(`SELECT ${id}, 'hub', ${startOf('hour', 'time')}, count(*), NULL::text[]
          FROM (${times}) changed (time) WHERE time IS NOT NULL GROUP BY 3`);
