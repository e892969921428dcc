import { newerFormat } from '#core/base';
import type { Gap } from '#core/events';
import type { Sql } from '#platform/postgres';
import type { Position } from '#streams/leases';
import { TASK_FORMAT } from '../group.js';
import { saveGap } from './gaps.js';

interface TaskRow {
  readonly groupId: number;
  readonly task: number;
  readonly format: number;
  readonly positions: Position[];
}

/**
 * Fits every checkpoint to a restored log, given the ends of each stream's partitions. All that the log holds becomes
 * history, since the hub that was backed up may have acted on it. Returns the checkpoints that lay beyond the end.
 */
export async function reconcileCheckpoints(sql: Sql, ends: ReadonlyMap<string, readonly number[]>): Promise<Gap[]> {
  const tasks = await sql.rows<TaskRow>('SELECT group_id AS "groupId", task, format, positions FROM tasks FOR UPDATE');
  const gaps: Gap[] = [];
  for (const { groupId, task, format, positions } of tasks) {
    if (format !== TASK_FORMAT) throw newerFormat('A checkpoint', format);
    const fitted: Position[] = [];
    for (const position of positions) {
      const { stream, partition, offset } = position;
      const logEnd = ends.get(stream)?.[partition] ?? 0;
      // The state counts all that is left of a shorter log, so reading it again would count it twice.
      fitted.push({ ...position, offset: Math.min(offset, logEnd), liveFrom: logEnd });
      if (offset <= logEnd) continue;
      const gap = { stream, partition, offset, resumedAt: logEnd, logEnd };
      await saveGap(sql, { groupId, task }, gap);
      gaps.push(gap);
    }
    await sql.rows(
      'UPDATE tasks SET positions = $3, owner = NULL, epoch = epoch + 1 WHERE group_id = $1 AND task = $2',
      [groupId, task, JSON.stringify(fitted)],
    );
  }
  await sql.rows('UPDATE consumer_groups SET commands_from_history = false');
  await sql.rows('DELETE FROM workers');
  return gaps;
}
