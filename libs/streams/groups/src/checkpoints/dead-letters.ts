// What a checkpoint reads and writes of dead letters.
import { plainText } from '#core/base';
import type { NewRecord } from '#core/events';
import { columns, type Sql } from '#platform/postgres';
import type { Checkpoint, Lease, Replay } from '#streams/leases';
import { selectDeadLetters } from '../dead-letters.js';
import { DEFINITION_KIND } from '../group.js';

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

/** An event that never reached a log: its definition refused it, or an output never took it. */
export interface UnloggedEvent extends NewRecord {
  readonly reason: string;
  readonly parts?: readonly string[];
  /** Defaults to now. */
  readonly arrivedAt?: Date;
}

/** They get offsets below 0, which no event of a stream has. A definition's go to the group that fills its data set. */
export async function saveUnlogged(
  sql: Sql,
  group: { readonly id: number } | { readonly definition: string },
  events: readonly UnloggedEvent[],
): Promise<void> {
  if (events.length === 0) return;
  const values = columns(events, ({ arrivedAt, key, headers, body, reason, parts }) => [
    arrivedAt,
    key,
    headers,
    body,
    plainText(reason, 2000),
    parts && JSON.stringify(parts),
  ]);
  await sql.rows(
    `INSERT INTO dead_letters (group_id, task, stream, partition, log_offset, arrived_at, key, headers, body, reason, parts)
     SELECT id, 0, stream, 0, -nextval('refused_events'), coalesce(arrived_at, now()), key, headers, body, reason, parts
     FROM consumer_groups, unnest($1::timestamptz[], $2::bytea[], $3::bytea[], $4::bytea[], $5::text[], $6::jsonb[])
       AS unlogged (arrived_at, key, headers, body, reason, parts)
     WHERE ${'id' in group ? 'id = $7' : `kind = '${DEFINITION_KIND}' AND consumer = $7`}`,
    [...values, 'id' in group ? group.id : group.definition],
  );
}

/** Notes that rows became dead letters because they had waited too long in the outbox. */
export async function countExpiredItems(sql: Sql, groupId: number, items: number): Promise<void> {
  const statement = 'UPDATE consumer_groups SET expired_webhook_rows = expired_webhook_rows + $2 WHERE id = $1';
  await sql.rows(statement, [groupId, items]);
}
