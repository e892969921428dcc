import type { EntitySet } from '#languages/odata';
import type { NewVersion } from './catalog.js';
import { rowsAsSummaries } from './summaries/summary-sql.js';
import { ID_FIELD } from './tables/columns.js';
import { isSummarised, layoutOf } from './tables/layout.js';

export function entitySetOf(stored: NewVersion): EntitySet {
  const layout = layoutOf(stored);
  const { views, fields, time, series, seriesTime, partitionTime } = layout;
  const summaries = isSummarised(layout)
    ? {
        rows: rowsAsSummaries(layout),
        hours: views.hours,
        days: views.days,
        measures: layout.measures,
        outliveRows: layout.keepsSummaries,
      }
    : undefined;
  return {
    name: stored.setName,
    from: views.rows,
    fields,
    key: [ID_FIELD],
    usualOrder: partitionTime,
    time: seriesTime ?? time,
    exactSql: '_exact',
    history: seriesTime && { series, time: seriesTime, lastRows: views.last, summaries },
  };
}
