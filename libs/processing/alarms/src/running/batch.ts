import { isBackfill, RecordView } from '#core/events';
import type { Lane, Taker } from '#streams/groups';
import type { Watcher } from '../rules/watcher.js';

export const RECORDS = 4096;

/** These are the next records by arrival. They are gathered first, so that their twins can be read at once. */
export class Batch implements Taker {
  readonly records: RecordView[] = [];
  /** No record that arrived by then is still to come. */
  untilMs = -Infinity;
  readonly #isHistory: boolean[] = [];
  readonly #releases: (() => void)[] = [];
  #taken = 0;

  takeFrom(next: () => Lane | number, isOnlyLane: boolean): this {
    let lane = next();
    for (; typeof lane !== 'number' && this.hasRoomFor(RECORDS); lane = next())
      lane.takeInto(this, RECORDS, isOnlyLane ? Infinity : (lane.next?.arrivalMs ?? Infinity), true);
    this.untilMs = typeof lane === 'number' ? lane : this.lastMs;
    return this;
  }

  get firstMs(): number {
    return this.records[0]?.arrivalMs ?? Infinity;
  }

  get lastMs(): number {
    return this.records.at(-1)?.arrivalMs ?? -Infinity;
  }

  get isFull(): boolean {
    return !this.hasRoomFor(RECORDS);
  }

  hasRoomFor(records: number): boolean {
    return this.#taken < records;
  }

  /** What was worked out again from old events arrives now, and would say that it is so now. */
  add(record: RecordView, isHistory: boolean): void {
    this.#taken++;
    if (isHistory && isBackfill(record)) return;
    const { stream, partition, offset, arrivalMs, bytes, keyAt, keyEnd, bodyAt, headersAt, end } = record;
    this.records.push(
      new RecordView(stream, partition, offset, arrivalMs, bytes, keyAt, keyEnd, bodyAt, headersAt, end),
    );
    this.#isHistory.push(isHistory);
  }

  releaseLater(release: () => void): void {
    this.#releases.push(release);
  }

  runOn(watcher: Watcher): void {
    this.records.forEach((record, index) => watcher.take(record, this.#isHistory[index] === true));
    watcher.watches.advance(this.untilMs, this.#isHistory.at(-1) ?? false);
    for (const release of this.#releases) release();
  }
}
