// A summary has its series, `_period`, `_last_time`, `_rows` and five parts for each measure. A row is read as a summary
// of itself, so one merge makes hours of rows and days of hours, in the tables and in queries alike.
import { lastSql, SUMMARY_PARTS, summaryColumn, type RowField } from '#languages/odata';
import { sqlOf } from '../tables/columns.js';
import type { SummarisedLayout } from '../tables/layout.js';

export const SPANS = { hour: `interval '1 hour'`, day: `interval '24 hours'` };
export type Span = keyof typeof SPANS;

export const startOf = (span: Span, time: string): string => `date_bin(${SPANS[span]}, ${time}, 'epoch')`;
export const isWithin = (span: Span, start: string, time: string): string =>
  `${time} >= ${start} AND ${time} < ${start} + ${SPANS[span]}`;

export const measureColumns = (measures: readonly RowField[]): (readonly [name: string, type: string])[] =>
  measures.flatMap((measure) =>
    SUMMARY_PARTS.map((part) => [summaryColumn(measure, part), part === 'count' ? 'bigint' : 'numeric'] as const),
  );

export const summaryColumns = ({ series, measures }: SummarisedLayout): string =>
  ['_period', ...sqlOf(series), '_last_time', '_rows', ...measureColumns(measures).map(([name]) => name)].join(', ');

/** A merge also reads `_id`, which only rows need, since only they can share their time. */
export const mergedColumns = (layout: SummarisedLayout, id = '0::bigint'): string =>
  `${id} AS _id, ${summaryColumns(layout)}`;

/** Gives the rows that count, each as a summary whose period is its time. It can follow `FROM`. */
export function rowsAsSummaries(layout: SummarisedLayout, rows = layout.views.rows): string {
  const { series, seriesTime, measures, keepsSummaries } = layout;
  const parts = measures.flatMap((measure) => {
    const value = measure.dataType === 'Boolean' ? `${measure.sql}::integer::numeric` : measure.sql;
    const count = `(${measure.sql} IS NOT NULL)::integer::bigint`;
    return SUMMARY_PARTS.map((part) => `${part === 'count' ? count : value} AS ${summaryColumn(measure, part)}`);
  });
  const times = [`${seriesTime.sql} AS _period`, `${seriesTime.sql} AS _last_time`, '_enqueued_time', '_id'];
  const list = [...times, ...sqlOf(series), '1::bigint AS _rows', ...parts];
  return `(SELECT ${list.join(', ')} FROM ${rows} given ${keepsSummaries ? `WHERE (${isRepeat(layout)}) IS NOT TRUE` : ''}) single`;
}

interface Merge {
  readonly period: string;
  /** It may go on with `WHERE`. */
  readonly from: string;
  /** These follow the columns of a summary. */
  readonly more?: readonly string[];
}

/** Gives one summary for each series and period. */
export function merged({ series, measures }: SummarisedLayout, { period, from, more = [] }: Merge): string {
  const parts = measures.flatMap((measure) =>
    SUMMARY_PARTS.map((part) => {
      const column = summaryColumn(measure, part);
      if (part === 'last') return `${lastSql(column, '_last_time', '_id', 'Decimal')} AS ${column}`;
      return `${part === 'count' ? `sum(${column})::bigint` : `${part}(${column})`} AS ${column}`;
    }),
  );
  const groups = [`${period} AS _period`, ...sqlOf(series)];
  const list = [...groups, 'max(_last_time) AS _last_time', 'sum(_rows)::bigint AS _rows', ...parts, ...more];
  return `SELECT ${list.join(', ')} FROM ${from} GROUP BY ${groups.map((_, index) => index + 1).join()}`;
}

/** Gives the summaries of the periods that `starts` lists. Each is a search of its own, so an index finds its parts. */
export function mergedAt(
  layout: SummarisedLayout,
  span: Span,
  starts: string,
  parts: string,
  condition = 'true',
): string {
  const from = `${parts} WHERE ${isWithin(span, 'start', '_period')} AND ${condition}`;
  // The period is that of the list, so that a filter on it spares the search for the others' parts.
  const list = summaryColumns(layout).replace('_period', 'start AS _period');
  return `SELECT ${list} FROM (${starts}) starts (start), LATERAL (${merged(layout, { period: 'start', from })}) found`;
}

/**
 * Holds for a row that was stored after retention had taken rows of its series from around its time, as by reading a
 * stream or a file again. Their summary is kept, so it would count twice. With no key, a later arrival is a new event.
 */
function isRepeat({ tables, series, seriesTime, isKeyed }: SummarisedLayout): string {
  const time = `given.${seriesTime.sql}`;
  const conditions = [
    ...series.map(({ sql, isNeverNull }) => `${sql} ${isNeverNull ? '=' : 'IS NOT DISTINCT FROM'} given.${sql}`),
    `_period = ${startOf('hour', time)}`,
    `${time} BETWEEN _first_time AND _last_time`,
    'given._id > _next_id',
    ...(isKeyed ? [] : ['given._enqueued_time <= _last_arrival']),
  ];
  // The first half spares most rows the search.
  return `${time} < (SELECT max(_period) + ${SPANS.hour} FROM ${tables.expired})
          AND EXISTS (SELECT FROM ${tables.expired} WHERE ${conditions.join(' AND ')} OFFSET 0)`;
}
