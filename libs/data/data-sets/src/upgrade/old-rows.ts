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
  const next = `SELECT _id, sum(bytes) OVER (ORDER BY _id) - bytes AS bytes_before
                FROM (SELECT _id, octet_length(whole::text) AS bytes FROM ${old} whole WHERE _id > $1 ORDER BY _id LIMIT $2) sized`;
  const [condition, values] =
    'keys' in which
      ? ['_key = ANY ($1)', [which.keys]]
      : [
          `_id = ANY (ARRAY(SELECT _id FROM (${next}) next WHERE bytes_before < $3))`,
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
    return { ...row, rankHigh: rankHigh(origin), rankLow: rankLow(origin), backfillTime: time ?? '' };
  });
}
