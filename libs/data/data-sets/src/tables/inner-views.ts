// The hub reads these views, and builds those of its users on them.
import type { Sql } from '#platform/postgres';
import type { NewVersion } from '../catalog.js';
import { summaryViews } from '../summaries/summary-views.js';
import { DEVICE_FIELD, OPTIONAL_COLUMNS, OPTIONAL_NAMES, realFields, sqlOf } from './columns.js';
import { isSummarised, layoutOf, type Layout } from './layout.js';
import type { TableState } from './table-state.js';

const show = (sql: Sql, view: string, query: string) => sql.rows(`CREATE OR REPLACE VIEW ${view} AS ${query}`);

/** New columns come last, so that a view can be replaced under those that read it. */
const columnNames = (stored: NewVersion) => ['_id', '_enqueued_time', ...OPTIONAL_NAMES, ...sqlOf(realFields(stored))];

export async function showInnerViews(sql: Sql, stored: NewVersion, state: TableState): Promise<void> {
  const layout = layoutOf(stored);
  await showRows(sql, stored, state);
  await show(sql, layout.views.last, lastRows(layout, columnNames(stored), state));
  if (isSummarised(layout)) for (const [view, query] of summaryViews(layout, state)) await show(sql, view, query);
}

export async function showRows(sql: Sql, stored: NewVersion, state: TableState): Promise<void> {
  const { tables, views } = layoutOf(stored);
  const select = (table: string, present: readonly string[]) => {
    const nulls = new Map(
      Object.entries(OPTIONAL_COLUMNS)
        .filter(([name]) => !present.includes(name))
        .map(([name, type]) => [name, `NULL::${type}${type === 'text' ? ' COLLATE "C"' : ''} AS ${name}`]),
    );
    return `SELECT ${columnNames(stored)
      .map((name) => nulls.get(name) ?? name)
      .join(', ')} FROM ${table}`;
  };
  const old = select(tables.old, OPTIONAL_NAMES);
  await show(
    sql,
    views.rows,
    select(tables.rows, state.optionalColumns) + (state.hasOldRows ? ` UNION ALL ${old}` : ''),
  );
}

/** Gives the row with the latest time of each series. */
function lastRows(layout: Layout, names: readonly string[], { hasOldRows }: TableState): string {
  const { views, tables, seriesTime, isKeyed } = layout;
  const series = sqlOf(layout.series);
  const time = seriesTime ?? layout.time;
  // Rows with no key may share their time.
  const latestFirst = `${time.sql} DESC${time.isNeverNull ? '' : ' NULLS LAST'}${isKeyed ? '' : ', _id DESC'}`;
  const latest = (condition: string) =>
    `SELECT * FROM ${views.rows} WHERE ${condition} ORDER BY ${latestFirst} LIMIT 1`;
  if (series.length === 0) return latest('true');
  if (hasOldRows || !seriesTime)
    return `SELECT DISTINCT ON (${series.join()}) * FROM ${views.rows} ORDER BY ${series.join()}, ${latestFirst}`;

  // The series are those of the list, so that a filter on them spares the search for the others' rows.
  const list = names.map((name) => `${series.includes(name) ? 'listed' : 'latest'}.${name}`).join(', ');
  const isOfSeries = series.map((name) => `${name} = listed.${name}`).join(' AND ');
  const listed = (condition: string) =>
    `SELECT ${list} FROM ${tables.series} listed, LATERAL (${latest(condition)}) latest`;
  if (isKeyed) return listed(isOfSeries);
  // With the device in its order, the search for rows of no device follows the index too.
  const ofNoDevice = `SELECT * FROM ${views.rows} WHERE ${DEVICE_FIELD.sql} IS NULL ORDER BY ${DEVICE_FIELD.sql} DESC, ${latestFirst} LIMIT 1`;
  return `${listed(isOfSeries)} UNION ALL (${ofNoDevice})`;
}
