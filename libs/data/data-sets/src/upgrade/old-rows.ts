// The first release kept a data set in one table, with its key and its rank as text.
import { must } from '#core/base';
import type { Sql } from '#platform/postgres';
import type { NewVersion } from '../catalog.js';
import { rankHigh, rankLow } from '../rows/rank.js';
import { keyFitter, type Cell, type Row } from '../rows/row.js';
import { cellColumns } from '../tables/columns.js';
import { layoutOf } from '../tables/layout.js';

/** Backfill begins with 0 and its time. Each number follows a letter for its length: sent, partition, offset, index. */
const RANK = /^(?:1|0(\S*) )[a-z](\d+)[a-z](\d+)[a-z](\d+)(?:[a-z](\d+))?$/;

interface OldRow {
  readonly id: string;
  readonly key: string;
  readonly rank: string;
  readonly arrivalMs: number;
  readonly cells: Cell[];
}

/** Gives a cell as an event's checker spells it, but for spare zeros. */
function spelt(name: string, type: string): string {
  if (type === 'timestamptz') return `to_char(${name} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`;
  return type === 'date' ? `to_char(${name}, 'YYYY-MM-DD')` : `${name}::text`;
}

/** Deletes rows from the old table, and gives them in the order of their ids. */
export async function takeOldRows(
  sql: Sql,
  stored: NewVersion,
  which:
    { readonly keys: readonly string[] } | { readonly afterId: number; readonly rows: number; readonly bytes: number },
): Promise<Row[]> {
  const layout = layoutOf(stored);
  const { old } = layout.tables;
  // It stops at the first row that is too many, so the size of no later one is computed.
  const end = `SELECT _id FROM (
                 SELECT _id, count(*) OVER before AS rows, sum(octet_length(whole::text)) OVER before AS bytes
                 FROM ${old} whole WHERE _id > $1
                 WINDOW before AS (ORDER BY _id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) sized
               WHERE rows >= $2 OR bytes >= $3 ORDER BY _id LIMIT 1`;
  const [condition, values] =
    'keys' in which
      ? ['_key = ANY ($1)', [which.keys]]
      : [
          `_id > $1 AND _id < coalesce((${end}), (SELECT max(_id) + 1 FROM ${old}))`,
          [which.afterId, which.rows, which.bytes],
        ];
  const cells = cellColumns(stored).map(([name, type]) => spelt(name, type));
  const rows = await sql.rows<OldRow>(
    `WITH taken AS (DELETE FROM ${old} WHERE ${condition} RETURNING *)
     SELECT _id::text AS id, _key AS key, _rank AS rank, round(1000 * date_part('epoch', _enqueued_time)) AS "arrivalMs",
            to_json(ARRAY[${cells.join(', ')}]) AS cells
     FROM taken ORDER BY _id`,
    values,
  );
  const fitKey = keyFitter(layout);
  return rows.map(({ rank, ...row }) => {
    const [, time, ...parts] = must(RANK.exec(rank), 'the first release ranked each row');
    const numberAt = (place: number) => Number(parts[place] ?? 0);
    const origin = {
      isBackfill: time !== undefined,
      isSuperseded: numberAt(0) === 0,
      partition: numberAt(1),
      offset: numberAt(2),
      index: numberAt(3),
    };
    fitKey(row.cells);
    // Rows are ranked by their arrival now, which for a copy is that of its original.
    const arrivalMs = numberAt(0) || row.arrivalMs;
    return { ...row, arrivalMs, rankHigh: rankHigh(origin), rankLow: rankLow(origin), backfillTime: time ?? '' };
  });
}
