import type { Loss } from '#core/api';
import type { Definition } from '#core/definitions';
import type { Sql } from '#platform/postgres';
import type { GroupEntity } from '#streams/groups';
import { isShorter, lossOf, olderThan, type Streams } from '#streams/streams';
import type { StoredDefinition } from './catalog.js';
import { droppedFeeds } from './definition-groups.js';
import { layoutOf } from './tables/layout.js';
import { rowsView } from './tables/names.js';

/** This is a definition as it is, and the way to what it stores. */
export interface Holdings {
  readonly sql: Sql;
  readonly streams: Streams;
  readonly stored: StoredDefinition;
  readonly groups: readonly GroupEntity[];
}

export async function lossOfDeleting(holdings: Holdings): Promise<Loss> {
  const { sql, streams, stored, groups } = holdings;
  return lossOf({
    rows: await countRows(holdings),
    summaries: await countKeptSummaries(holdings),
    events: await streams.countEvents(stored.stream),
    deadLetters: await countDeadLetters(sql, groups),
  });
}

export async function lossOfChanging(holdings: Holdings, wanted: Definition): Promise<Loss> {
  const { sql, streams, stored, groups } = holdings;
  const streamDays = wanted.retentionDays;
  const rowDays = wanted.dataSet?.retentionDays;
  const losesRows = !wanted.dataSet || isShorter(rowDays, stored.definition.dataSet?.retentionDays);
  const summaryDays = wanted.dataSet?.summaryRetentionDays;
  const losesSummaries =
    summaryDays === undefined || isShorter(summaryDays, stored.definition.dataSet?.summaryRetentionDays);
  const losesEvents = isShorter(streamDays, stored.definition.retentionDays);
  return lossOf(
    {
      rows: losesRows ? await countRows(holdings, rowDays) : 0,
      summaries: losesSummaries ? await countKeptSummaries(holdings, summaryDays) : 0,
      events: losesEvents ? await streams.countEvents(stored.stream, streamDays) : 0,
      deadLetters: await countDeadLetters(sql, droppedFeeds(groups, wanted)),
    },
    {
      rows: olderThan(rowDays) ?? 'of the removed data set',
      summaries: olderThan(summaryDays) ?? 'of expired rows',
      events: olderThan(streamDays),
      deadLetters: 'of a removed feed',
    },
  );
}

async function countRows({ sql, stored }: Holdings, olderThanDays?: number | null): Promise<number> {
  if (!stored.definition.dataSet) return 0;
  return sql.value(
    `SELECT count(*) FROM ${rowsView(stored.id)}
     WHERE $1::float8 IS NULL OR _enqueued_time < now() - $1 * interval '24 hours'`,
    [olderThanDays],
  );
}

/** These are the summaries that have outlived their rows, and so could not be made again. */
async function countKeptSummaries({ sql, stored }: Holdings, olderThanDays?: number | null): Promise<number> {
  const { keepsSummaries, tables } = layoutOf(stored);
  if (!keepsSummaries) return 0;
  return sql.value(
    `SELECT count(*) FROM ${tables.expired} WHERE $1::float8 IS NULL OR _last_arrival < now() - $1 * interval '24 hours'`,
    [olderThanDays],
  );
}

const countDeadLetters = (sql: Sql, groups: readonly GroupEntity[]) =>
  sql.value<number>('SELECT count(*) FROM dead_letters WHERE group_id = ANY ($1)', [groups.map(({ id }) => id)]);
