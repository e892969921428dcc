// A job that rebuilds its windows reads events a second time. This tells which of their rows are out already.
import { DataError, type Cause, type Row } from '#languages/stream-sql';
import { isSamePartition } from '#streams/leases';
import type { TaskStatus } from './job-status.js';

export const WRITTEN_KEY = 'written';

/** What the job's earlier versions have done with one partition. docs/internals/formats.md is the contract. */
export interface Written {
  readonly stream: string;
  readonly partition: number;
  /** The events that arrived in this span, and lie before `readTo`, are read again. A new log repeats offsets. */
  readonly readFromMs: number;
  readonly readToMs: number;
  readonly readTo: number;
  /** Their rows with an earlier time are out. */
  readonly untilMs: number;
  readonly lastRows: NonNullable<TaskStatus['lastRows']>;
}

type Event = Pick<Cause, 'stream' | 'partition' | 'offset' | 'arrivalMs'>;

const isAmong = ({ offset, arrivalMs = 0 }: Event, { readFromMs, readToMs, readTo }: Written) =>
  offset >= 0 && offset < readTo && arrivalMs >= readFromMs && arrivalMs <= readToMs;

export class WrittenRows {
  constructor(private readonly partitions: readonly Written[]) {}

  isReadAgain(event: Event): boolean {
    const written = this.#of(event);
    return written !== undefined && isAmong(event, written);
  }

  /** Whether an earlier version has dealt with this event at this time. */
  isPast({ cause, time }: Pick<Row, 'cause' | 'time'>): boolean {
    const written = this.#of(cause);
    return written !== undefined && isAmong(cause, written) && time < written.untilMs * 1000;
  }

  /** For a row that has waited for its time. It throws if a new event has opened a window that is out. */
  isOut(output: string, row: Row): boolean {
    const [, lastTime = -Infinity] = this.#of(row.cause)?.lastRows.find(([name]) => name === output) ?? [];
    if (row.time > lastTime) return this.isPast(row);
    if (this.isReadAgain(row.cause)) return true;
    throw new DataError('Late: its window was out before the job was changed.');
  }

  #of(event: Event): Written | undefined {
    return this.partitions.find((written) => isSamePartition(written, event));
  }
}
