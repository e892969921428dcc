import type { EventPosition, PartitionEnds, StreamPartition } from './partition-ends.js';

const FRESH_MS = 1000;

export interface ObservedEvent extends EventPosition {
  readonly seenAtMs: number;
}

/** A partition's last event, for a reader that follows its own lag. Kafka is asked at most once a second. */
export class LastEvent {
  #known: ObservedEvent = { offset: -1, arrivalMs: 0, seenAtMs: -Infinity };

  constructor(
    private readonly ends: PartitionEnds,
    private readonly place: StreamPartition,
  ) {}

  /** `newestRead` often is the last, which saves fetching it. */
  async observe(newestRead: EventPosition): Promise<ObservedEvent> {
    if (newestRead.offset > this.#known.offset) {
      this.#known = { offset: newestRead.offset, arrivalMs: newestRead.arrivalMs, seenAtMs: this.#known.seenAtMs };
    }
    if (Date.now() - this.#known.seenAtMs < FRESH_MS) return this.#known;
    const offset = (await this.ends.offsetAt(this.place, 'latest')) - 1;
    const last = offset > this.#known.offset ? await this.ends.eventAt(this.place, offset) : this.#known;
    return (this.#known = { ...last, seenAtMs: Date.now() });
  }
}
