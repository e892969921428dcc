import { lastOf } from '#core/base';
import { firstCopies, isBackfill, isDecoded, originIn, TELEMETRY, type Gap, type LogRecord } from '#core/events';
import type { Position } from './checkpoint-store.js';
import type { TimerOrigin } from './timers/timer-queue.js';

export type Partition = Pick<Position, 'stream' | 'partition'>;

export const isSamePartition = (a: Partition, b: Partition): boolean =>
  a.partition === b.partition && a.stream === b.stream;

/** A negative offset is that of a dead letter which never reached the log. Of telemetry, only a decoder's replay is backfill. */
export const isHistory = (position: Pick<Position, 'liveFrom'>, record: LogRecord): boolean =>
  (record.offset >= 0 && record.offset < position.liveFrom) ||
  ((record.stream !== TELEMETRY || isDecoded(record)) && isBackfill(record));

export const timerOriginOf = (record: LogRecord): TimerOrigin => ({
  offset: record.offset,
  isBackfill: isHistory({ liveFrom: 0 }, record),
});

/** Whether the commands that an event causes are only counted. */
export const isMuted = (isOfHistory: boolean, group: { readonly commandsFromHistory: boolean }): boolean =>
  isOfHistory && !group.commandsFromHistory;

/** Drops the records that an outbox wrote a second time. */
export const withoutRepeats = (position: Position, records: readonly LogRecord[]): LogRecord[] =>
  records.filter(firstCopies(position.origins));

export function advance(position: Position, records: readonly LogRecord[]): Position {
  const origins = new Map(Object.entries(position.origins));
  for (const record of records) {
    const stamp = originIn(record);
    if (stamp) origins.set(stamp.origin, stamp.sequence);
  }
  return {
    ...position,
    offset: lastOf(records).offset + 1,
    origins: Object.fromEntries(origins),
  };
}

export function crossGap(position: Position, gap: Gap): Position {
  // A log that ends before our offset was replaced, so what it holds now is history to this group.
  const replaced = gap.offset > gap.logEnd;
  return { ...position, offset: gap.resumedAt, ...(replaced && { liveFrom: gap.logEnd, origins: {} }) };
}

export function describeGap({ stream, partition, offset, resumedAt, logEnd }: Gap): string {
  return offset > logEnd
    ? `${stream}/${partition} ends at ${logEnd}, before the checkpoint at ${offset}. Reading it again from ${resumedAt}.`
    : `Retention removed offsets ${offset} to ${resumedAt - 1} of ${stream}/${partition} before they were read.`;
}
