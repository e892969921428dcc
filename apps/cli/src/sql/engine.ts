// Commands import this file only as they run, since most of them have no use for the SQL engine.
import { Zone } from '#core/base';
import { planQuery, type Plan } from '#languages/stream-sql';
import type { Settings } from '#platform/settings';
import type { QueryChoices } from './query-options.js';

export { explain, openFunctions } from '#languages/stream-sql';

export const planOf = (
  query: string,
  { timeZone, ignoreCase }: QueryChoices,
  { maxSqlBytes, maxSqlDepth }: Settings,
): Plan =>
  planQuery(query, {
    maxSqlBytes,
    maxSqlDepth,
    locale: { zone: timeZone ? new Zone(timeZone) : undefined, ignoreCase },
    isKeyedByDevice: (input) => input.toLowerCase() === 'telemetry',
  });
