import { isBackfill, RecordView } from '#core/events';
import type { Lane, Taker } from '#streams/groups';
import type { Watcher } from '../rules/watcher.js';

export const RECORDS = 4096;

/**
 * Hands the next records by arrival to the rules. From the first for which something must be read, they wait, so that
 * one read serves them all.
 */
export class Batch implements Taker {
  readonly waiting: RecordView[] = [];
  /** No record that arrived by then is still to come. */
  untilMs = -Infinity;
  lastMs = -Infinity;
  #endsInHistory = false;
  readonly #isHistory: boolean[] = [];
  readonly #releases: (() => void)[] = [];
  #taken = 0;

  constructor(
    private readonly watcher: Watcher,
    /** The watcher knows the hub's outages up to then. */
    private readonly uptimeReadMs: number,
  ) {}

  takeFrom(next: () => Lane | number, isOnlyLane: boolean): this {
    let lane = next();
    for (; typeof lane !== 'number' && this.hasRoomFor(RECORDS); lane = next())
      lane.takeInto(this, RECORDS, isOnlyLane ? Infinity : (lane.next?.arrivalMs ?? Infinity), true);
    this.untilMs = typeof lane === 'number' ? lane : this.lastMs;
    return this;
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
    this.lastMs = record.arrivalMs;
    this.#endsInHistory = isHistory;
    if (this.waiting.length === 0 && record.arrivalMs <= this.uptimeReadMs && this.watcher.hasTwinsFor(record))
      return this.watcher.take(record, isHistory);
    const { stream, partition, offset, arrivalMs, bytes, keyAt, keyEnd, bodyAt, headersAt, end } = record;
    this.waiting.push(
      new RecordView(stream, partition, offset, arrivalMs, bytes, keyAt, keyEnd, bodyAt, headersAt, end),
    );
    this.#isHistory.push(isHistory);
  }

  releaseLater(release: () => void): void {
    this.#releases.push(release);
  }

  /** The watcher must have been prepared for those that wait. */
  finish(): void {
    const { watcher } = this;
    this.waiting.forEach((record, index) => watcher.take(record, this.#isHistory[index] === true));
    watcher.watches.advance(this.untilMs, this.#endsInHistory);
    for (const release of this.#releases) release();
  }
}
