import { groupBy } from '#core/base';
import type { Sql } from '#platform/postgres';
import type { Position } from '#streams/leases';
import { TASK_FORMAT, type GroupEntity } from './group.js';

/** How a group's partitions are split into tasks. */
export interface Layout {
  /** The first is the group's own `stream`. */
  readonly streams: readonly string[];
  /** Otherwise the partitions of one number make a task. */
  readonly isOneTask: boolean;
}

export async function streamsOf(sql: Sql, { id, stream }: Pick<GroupEntity, 'id' | 'stream'>): Promise<string[]> {
  const others = await sql.rows<{ stream: string }>(
    'SELECT stream FROM group_streams WHERE group_id = $1 ORDER BY stream',
    [id],
  );
  return [stream, ...others.map(({ stream }) => stream)];
}

/** Replaces any tasks that the group has. Their dead letters stay. */
export async function layOutTasks(
  sql: Sql,
  groupId: number,
  positions: readonly Position[],
  isOneTask: boolean,
): Promise<void> {
  const tasks = [...groupBy(positions, ({ partition }) => (isOneTask ? 0 : partition)).values()];
  // A task's number may have been in use before, so its epoch and its sequence of emitted events must not fall.
  await sql.rows(
    `INSERT INTO tasks (group_id, task, format, positions, epoch, emitted)
     SELECT $1, rank - 1, $2, positions, highest.*
     FROM unnest($3::json[]) WITH ORDINALITY new (positions, rank),
          (SELECT coalesce(max(epoch), 0), coalesce(max(emitted), 0) FROM tasks WHERE group_id = $1) highest
     ON CONFLICT (group_id, task) DO UPDATE SET positions = excluded.positions, epoch = excluded.epoch, emitted = excluded.emitted`,
    [groupId, TASK_FORMAT, tasks.map((own) => JSON.stringify(own))],
  );
  await sql.rows('UPDATE dead_letters SET task = partition % $2 WHERE group_id = $1', [groupId, tasks.length]);
  await sql.rows('DELETE FROM tasks WHERE group_id = $1 AND task >= $2', [groupId, tasks.length]);
  await sql.rows('DELETE FROM group_streams WHERE group_id = $1', [groupId]);
  await sql.rows('INSERT INTO group_streams SELECT $1, unnest($2::text[])', [
    groupId,
    [...new Set(positions.map(({ stream }) => stream))].slice(1),
  ]);
}
