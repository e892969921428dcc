/** Up to the first of these rates, in events a second, each event is fetched at once. At the second, the wait is longest. */
const RATE = { sparse: 1000, dense: 5000 };
const LONGEST_WAIT_MS = 100;

/** A fetch and its checkpoint cost as much as hundreds of events, so a reader with much live traffic lets some gather. */
export class Traffic {
  /** Older events count for less and less, so this is about the last second's. */
  #rate = 0;
  #notedAtMs = 0;

  /** This is how long the reader waits before its next fetch. */
  get waitMs(): number {
    return (LONGEST_WAIT_MS * Math.max(0, this.#rate - RATE.sparse)) / (RATE.dense - RATE.sparse);
  }

  note(events: number, nowMs: number): void {
    this.#rate = Math.min(RATE.dense, this.#rate * Math.exp((this.#notedAtMs - nowMs) / 1000) + events);
    this.#notedAtMs = nowMs;
  }
}
