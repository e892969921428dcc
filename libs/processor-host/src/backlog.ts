import type { LogRecord, RecordReader, Slice } from '#events';
import { retry, Wakeup } from '#foundation';

import { isSamePartition, type Partition } from './position.js';

const READ_AHEAD_BYTES = 1024 * 1024;

interface Hooks {
  readonly signal: AbortSignal;
  onSlices(): void;
  /** Called with each failure, and with nothing once reading works again. */
  onHealth(error?: unknown): Promise<void>;
}

/** Fetches ahead while the task works, up to a bound. */
export class Backlog {
  readonly #slices: Slice[] = [];
  readonly #room = new Wakeup();

  constructor(reader: RecordReader, hooks: Hooks) {
    hooks.signal.addEventListener('abort', () => reader.close());
    // Only the abort ends it.
    this.#fill(reader, hooks).catch(() => reader.close());
  }

  take(): Slice | undefined {
    this.#room.notify();
    return this.#slices.shift();
  }

  /** The records that directly follow what was taken of a partition. */
  peek(partition: Partition): readonly LogRecord[] {
    return this.#slices.find((slice) => isSamePartition(slice, partition))?.records ?? [];
  }

  /** Takes what `peek` gives. */
  takeFollowing(partition: Partition): readonly LogRecord[] {
    const at = this.#slices.findIndex((slice) => isSamePartition(slice, partition));
    const slice = this.#slices[at];
    if (!slice) return [];
    this.#slices[at] = { ...slice, records: [], bytes: 0 };
    this.#room.notify();
    return slice.records;
  }

  async #fill(reader: RecordReader, hooks: Hooks): Promise<never> {
    const { signal } = hooks;
    for (;;) {
      while (this.#slices.reduce((sum, { bytes }) => sum + bytes, 0) >= READ_AHEAD_BYTES && !signal.aborted) {
        await this.#room.wait(Infinity, signal);
      }
      signal.throwIfAborted();
      let failed = false;
      const onFailure = (error: unknown) => ((failed = true), hooks.onHealth(error));
      const slices = await retry(() => reader.read(), { signal, onFailure });
      if (failed) await hooks.onHealth();
      for (const slice of slices) this.#add(slice);
      hooks.onSlices();
    }
  }

  /** Joins what gathers during one checkpoint, so that the next one covers all of it. */
  #add(slice: Slice): void {
    const at = this.#slices.findLastIndex((earlier) => isSamePartition(earlier, slice));
    const last = this.#slices[at];
    if (!last || last.gap || slice.gap) this.#slices.push(slice);
    else this.#slices[at] = { ...slice, records: last.records.concat(slice.records), bytes: last.bytes + slice.bytes };
  }
}
