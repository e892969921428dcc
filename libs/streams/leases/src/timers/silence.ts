import type { Position } from '../checkpoint-store.js';

/** Every event that arrived before `completeMs` has an offset below its partition's end. */
export interface Confirmation {
  readonly ends: readonly number[];
  readonly completeMs: number;
}

export type Confirm = (stream: string) => Promise<Confirmation>;

const LEAST_GAP_MS = 100;
const GAP_AFTER_FAILURE_MS = 500;
/** Clocks drift, so it asks again also if the timer is far off. */
const MOST_GAP_MS = 60_000;

/** Finds out how far time has passed in a partition with no event. It goes by the hub's clock, and never by this machine's. */
export class Silence {
  #known: Confirmation = { ends: [], completeMs: -Infinity };
  #answeredAtMs = -Infinity;
  #leastGapMs = LEAST_GAP_MS;
  #isAsking = false;

  constructor(
    private readonly confirm: Confirm,
    private readonly onAnswer: () => void,
  ) {}

  /** No event is still to come after the position that arrived before this time. */
  completeMsAt({ partition, offset }: Position): number {
    const { ends, completeMs } = this.#known;
    return offset >= (ends[partition] ?? Infinity) ? completeMs : -Infinity;
  }

  /** Asks once that time may have passed. Returns how long to wait before the next call, unless an answer comes. */
  watch(stream: string, dueMs: number): number {
    if (this.#isAsking || dueMs === Infinity) return Infinity;
    const gapMs = Math.min(MOST_GAP_MS, dueMs - this.#known.completeMs);
    const isKnown = this.#known.completeMs > -Infinity;
    const waitMs = this.#answeredAtMs + Math.max(this.#leastGapMs, isKnown ? gapMs : 0) - performance.now();
    if (waitMs > 0) return waitMs;
    void this.#ask(stream);
    return Infinity;
  }

  async #ask(stream: string): Promise<void> {
    this.#isAsking = true;
    try {
      this.#known = await this.confirm(stream);
      this.#leastGapMs = LEAST_GAP_MS;
    } catch {
      // The task's reader and its lease report an outage.
      this.#known = { ends: [], completeMs: -Infinity };
      this.#leastGapMs = GAP_AFTER_FAILURE_MS;
    }
    this.#answeredAtMs = performance.now();
    this.#isAsking = false;
    this.onAnswer();
  }
}
