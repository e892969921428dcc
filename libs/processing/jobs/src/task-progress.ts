// How far a job's tasks have come, by what their last checkpoints say.
import type { EventLog } from '#platform/kafka';
import type { Sql } from '#platform/postgres';
import type { Position } from '#streams/leases';
import { STATUS_KEY, type TaskStatus } from './job-status.js';
import { textOfState } from './stored-state.js';
import { WRITTEN_KEY, type Written } from './written.js';

export interface SavedTask {
  readonly positions: readonly Position[];
  readonly status: TaskStatus | undefined;
  readonly written: readonly Written[];
}

const parsed = (value: Buffer | null): unknown => (value ? JSON.parse(textOfState(value)) : undefined);

export async function savedTasks(sql: Sql, groupId: number): Promise<SavedTask[]> {
  const valueOf = (key: string) =>
    `(SELECT value FROM task_state WHERE group_id = $1 AND task = tasks.task AND key = ${key})`;
  const rows = await sql.rows<{ positions: Position[] } & Record<'status' | 'written', Buffer | null>>(
    `SELECT positions, ${valueOf('$2')} AS status, ${valueOf('$3')} AS written FROM tasks WHERE group_id = $1`,
    [groupId, Buffer.from(STATUS_KEY), Buffer.from(WRITTEN_KEY)],
  );
  return rows.map(({ positions, status, written }) => ({
    positions,
    status: parsed(status) as TaskStatus | undefined,
    written: (parsed(written) ?? []) as Written[],
  }));
}

/** Time stands still in a task that holds no row, so its own watermark says only when its last event came. */
export const isHolding = (status: TaskStatus | undefined): status is TaskStatus =>
  status !== undefined && status.dueMs !== null;

/** When the first event arrived that the task has not read, or Infinity. */
export async function nextArrivalMs({ positions }: SavedTask, eventLog: EventLog): Promise<number> {
  let firstMs = Infinity;
  for (const { stream, partition, offset: read } of positions) {
    const starts = await eventLog.offsetsAt(stream, 'earliest');
    const ends = await eventLog.offsetsAt(stream, 'latest');
    const offset = Math.max(read, starts[partition] ?? 0);
    const end = Math.min(offset + 1, ends[partition] ?? 0);
    for await (const { arrivalMs } of eventLog.recordsIn({ stream, partition, offset, end }))
      firstMs = Math.min(firstMs, arrivalMs);
  }
  return firstMs;
}

/** That of the slowest task with work left. `boundOf` gives the time of the work left for a task that holds no row. */
export async function watermarkOf(
  tasks: readonly SavedTask[],
  boundOf: (task: SavedTask) => Promise<number> | number,
): Promise<Date | null> {
  const watermarks = tasks.flatMap(({ status }) => status?.watermarkMs ?? []);
  if (watermarks.length === 0) return null;
  let watermarkMs = Math.max(...watermarks);
  for (const task of tasks) {
    const ownMs = task.status?.watermarkMs ?? Infinity;
    if (ownMs >= watermarkMs) continue;
    watermarkMs = isHolding(task.status) ? ownMs : Math.min(watermarkMs, Math.max(ownMs, await boundOf(task)));
  }
  return new Date(watermarkMs);
}
