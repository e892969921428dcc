import { realFields, sqlOf } from '../tables/columns.js';
import { MAY_BE_COPY, uniqueColumns } from '../tables/table-changes.js';
import type { TableState } from '../tables/table-state.js';
import { rankSql } from './rank.js';
import type { RowBatch } from './row-batch.js';

/** A post may be tried again for 7 days. */
const COPIES_WITHIN = `interval '8 days'`;

const timeSql = (ms: string) => `(timestamptz 'epoch' + ${ms} * interval '1 millisecond')`;

/** These columns are sent in a form that is quicker to make and to read than their own. */
const STORED_AS: Partial<Record<string, (sent: string) => string>> = {
  _enqueued_time: timeSql,
  _key: (sent) => `(left(${sent}, 1) || substr(md5(${sent}), 2))::uuid`,
};

/** Gives the statement that stores a batch, and its values. Of rows with one key the highest stays, in whatever order they come. */
export function insertRows(batch: RowBatch, { optionalColumns }: TableState): [statement: string, values: unknown[]] {
  const { stored, layout, columns } = batch;
  const { tables } = layout;
  const values: unknown[] = columns.map(({ literal }) => literal);
  const names = columns.map(({ name }) => name);
  // In FROM, `unnest` would first copy each array into a temporary store.
  const sent = `SELECT ${columns.map(({ name, type }, index) => `unnest($${index + 1}::${type}[]) AS ${name}`).join(', ')}`;
  const given = `(SELECT ${names.map((name) => `${STORED_AS[name]?.(name) ?? name} AS ${name}`).join(', ')} FROM (${sent}) sent) given`;

  const insert = `INSERT INTO ${tables.rows} AS stored (${names.join(', ')}) SELECT * FROM ${given}`;

  if (layout.isKeyed) {
    const fixed = sqlOf(layout.key);
    const replaced = ['_enqueued_time', '_rank', ...optionalColumns, ...sqlOf(realFields(stored))];
    const changes = replaced.filter((name) => !fixed.includes(name)).map((name) => `${name} = excluded.${name}`);
    const outranks = `${rankSql(stored, 'excluded')} > ${rankSql(stored, 'stored')}`;
    return [
      `${insert} ON CONFLICT (${uniqueColumns(layout)}) DO UPDATE SET ${changes.join(', ')} WHERE ${outranks}`,
      values,
    ];
  }
  if (!batch.mayHaveCopies) return [`${insert} ON CONFLICT DO NOTHING`, values];
  const [first, last] = [batch.firstArrivalMs, batch.lastArrivalMs].map((ms) => timeSql(`$${values.push(ms)}::float8`));
  // The offset keeps it a search for each key, where Postgres might read all rows of these days.
  const earlierCopy = `SELECT FROM ${tables.rows} WHERE _key = given._key AND ${MAY_BE_COPY}
                       AND _enqueued_time BETWEEN ${first} - ${COPIES_WITHIN} AND ${last} + ${COPIES_WITHIN} OFFSET 0`;
  return [`${insert} WHERE NOT EXISTS (${earlierCopy}) ON CONFLICT DO NOTHING`, values];
}
