import type { SummarisedLayout } from '../tables/layout.js';
import type { TableState } from '../tables/table-state.js';
import { merged, mergedAt, mergedColumns, rowsAsSummaries, startOf, type Span } from './summary-sql.js';

/**
 * Gives each view and its query. A period that was written to since it was summarised is computed as it is read, so the
 * views are exact at every moment. An hour can have several summaries, if some of its rows have expired.
 */
export function summaryViews(layout: SummarisedLayout, { hasOldRows }: TableState): [string, string][] {
  const { id, tables, views, seriesTime } = layout;
  const rows = rowsAsSummaries(layout);
  const select = (from: string, rowId?: string) => `SELECT ${mergedColumns(layout, rowId)} FROM ${from}`;
  const byPeriod = (span: Span, table: string, parts: string) => {
    const changed = `SELECT ${startOf(span, 'hour')} FROM unsummarised_hours WHERE definition_id = ${id} GROUP BY 1`;
    // These are in no period, but count for a query that asks for none.
    const timeless = seriesTime.isNeverNull ? [] : [select(`${rows} WHERE _period IS NULL`, '_id')];
    const computed = select(`(${mergedAt(layout, span, changed, parts)}) computed`);
    return [select(`${table} WHERE _period NOT IN (${changed})`), computed, ...timeless];
  };
  const ofRows = (span: Span) => [
    select(`(${merged(layout, { period: startOf(span, '_period'), from: rows })}) computed`),
  ];
  const hours = hasOldRows ? ofRows('hour') : [...byPeriod('hour', tables.hours, rows), select(tables.expired)];
  const days = hasOldRows ? ofRows('day') : byPeriod('day', tables.days, views.hours);
  return [
    [views.hours, hours.join(' UNION ALL ')],
    [views.days, days.join(' UNION ALL ')],
  ];
}
