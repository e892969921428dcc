// What a checkpoint reads and writes of dead letters.
import { plainText } from '#core/base';
import type { NewRecord } from '#core/events';
import { columns, type Sql } from '#platform/postgres';
import type { Checkpoint, Lease, Replay } from '#streams/leases';
import { DEFINITION_KIND } from '#data/data-sets';
import { selectDeadLetters } from '../dead-letters.js';

export async function replaysOf(sql: Sql, { groupId, task }: Lease): Promise<Replay[]> {
  const letters = await selectDeadLetters(sql, 'group_id = $1 AND task = $2 AND replay', [groupId, task]);
  return letters.map(({ about, record, parts }) => ({ deadLetterId: about.id, record, ...(parts && { parts }) }));
}

export async function saveDeadLetters(sql: Sql, { groupId, task }: Lease, checkpoint: Checkpoint): Promise<void> {
  const { deadLetters, replayedDeadLetterIds: replayed } = checkpoint;
  if (replayed.length > 0)
    await sql.rows('DELETE FROM dead_letters WHERE id = ANY($1) AND group_id = $2', [replayed, groupId]);
  if (deadLetters.length === 0) return;
  const values = columns(
    deadLetters,
    ({ record: { stream, partition, offset, arrivalMs, key, headers, body }, reason, parts }) => [
      stream,
      partition,
      offset,
      new Date(arrivalMs),
      key,
      headers,
      body,
      plainText(reason, 2000),
      parts && JSON.stringify(parts),
    ],
  );
  // A group that was moved back meets the same bad events again.
  await sql.rows(
    `INSERT INTO dead_letters AS known
       (stream, partition, log_offset, arrived_at, key, headers, body, reason, parts, group_id, task)
     SELECT *, $10::bigint, $11::integer
     FROM unnest($1::text[], $2::integer[], $3::bigint[], $4::timestamptz[], $5::bytea[], $6::bytea[], $7::bytea[],
                 $8::text[], $9::jsonb[])
     ON CONFLICT (group_id, stream, partition, log_offset, arrived_at) DO UPDATE
     SET parts = known.parts || excluded.parts WHERE NOT known.parts @> coalesce(excluded.parts, '[null]')`,
    [...values, groupId, task],
  );
}

/** An event that its definition refused, and whose sender cannot mend it. */
export interface RefusedEvent extends NewRecord {
  readonly reason: string;
}

/** They never reach the definition's stream, so they get offsets below 0 that no event of it has. */
export async function saveRefused(sql: Sql, definition: string, events: readonly RefusedEvent[]): Promise<void> {
  if (events.length === 0) return;
  await sql.rows(
    `INSERT INTO dead_letters (group_id, task, stream, partition, log_offset, arrived_at, key, headers, body, reason)
     SELECT id, 0, stream, 0, -nextval('refused_events'), now(), refused.*
     FROM consumer_groups, unnest($3::bytea[], $4::bytea[], $5::bytea[], $6::text[]) refused
     WHERE kind = $1 AND consumer = $2`,
    [
      DEFINITION_KIND,
      definition,
      ...columns(events, ({ key, headers, body, reason }) => [key, headers, body, plainText(reason, 2000)]),
    ],
  );
}
