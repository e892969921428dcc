// A job that cannot keep its state reads back as far as its open windows reach.
import { groupBy } from '#core/base';
import { EARLIEST, hasOwnTimes, storedText, type Plan } from '#languages/stream-sql';
import type { EventLog } from '#platform/kafka';
import type { Rewind } from '#streams/groups';
import { isSamePartition, type Position } from '#streams/leases';
import { isHolding, nextArrivalMs, type SavedTask } from './task-progress.js';
import { WRITTEN_KEY, type Written } from './written.js';

/** Kafka stamps arrivals by its own clock. */
const CLOCK_SKEW_MS = 60_000;
/** A sender's own timeline waits about this long in silence. */
const OWN_WAIT_MS = 60_000;

/** Reading must begin so much earlier that the windows from this time on are whole. */
export function readingStartFor(timeMs: number, plan: Plan): Date {
  // The log is searched by arrival, and a fast clock's events arrive before their time.
  const lead = hasOwnTimes(plan) ? EARLIEST : 0;
  const reachMs = Math.ceil((lead + Math.max(...plan.nodes.map(({ reach }) => reach))) / 1000);
  return new Date(Math.max(0, timeMs - reachMs));
}

/** `tasks` are those of the version before, which no worker may hold any more. */
export async function rewindFor(plan: Plan, tasks: readonly SavedTask[], eventLog: EventLog): Promise<Rewind> {
  const nowMs = Date.now();
  const ends: (SavedTask & { untilMs: number })[] = [];
  for (const task of tasks) {
    const { status, positions, written } = task;
    const ownMs = isHolding(status)
      ? status.clockMs === undefined
        ? Math.min(status.watermarkMs ?? nowMs, status.dueMs ?? Infinity)
        : status.clockMs - OWN_WAIT_MS
      : Math.min(nowMs, await nextArrivalMs(task, eventLog));
    // A task may not be through with an earlier rebuild.
    const unfinished = written.filter((each) =>
      positions.some((position) => isSamePartition(position, each) && position.offset <= each.readTo),
    );
    ends.push({ ...task, untilMs: Math.max(ownMs, ...unfinished.map(({ untilMs }) => untilMs)) });
  }
  const to = readingStartFor(Math.min(nowMs, ...ends.map(({ untilMs }) => untilMs)), plan);

  const writtenAt = ({ stream, partition, offset }: Position): Written => {
    const isOwn = (each: Written | Position) => isSamePartition(each, { stream, partition });
    const task = ends.find(({ positions }) => positions.some(isOwn));
    const earlier = task?.written.find(isOwn);
    const lastRows = groupBy([...(earlier?.lastRows ?? []), ...(task?.status?.lastRows ?? [])], ([output]) => output);
    const clockMs = task?.status ? task.status.clockMs : earlier?.clockMs;
    return {
      stream,
      partition,
      readFromMs: Math.min(to.getTime(), earlier && offset < earlier.readTo ? earlier.readFromMs : Infinity),
      readToMs: nowMs + CLOCK_SKEW_MS,
      readTo: Math.max(offset, earlier?.readTo ?? 0),
      untilMs: task?.untilMs ?? nowMs,
      clockMs: clockMs && Math.max(clockMs, earlier?.clockMs ?? 0),
      lastRows: [...lastRows].map(([output, rows]) => [output, Math.max(...rows.map(([, time]) => time))]),
    };
  };
  return { to, stateOf: (positions) => [WRITTEN_KEY, storedText(JSON.stringify(positions.map(writtenAt)))] };
}
