/** Up to the first of these rates, in events a second, each event is fetched at once. At the second, the wait is longest. */
const RATE = { sparse: 1000, dense: 5000 };
const LONGEST_WAIT_MS = 500;
/** So many events cost as much as their fetch and checkpoint do, so a longer wait would save little. */
const ENOUGH_EVENTS = (RATE.dense * LONGEST_WAIT_MS) / 1000;

/** A fetch and its checkpoint cost as much as thousands of events, so a reader with much live traffic lets some gather. */
export class Traffic {
  /** This is how long the reader waits before its next fetch. */
  waitMs = 0;
  /** Older events count for less and less, so this is about the last second's. */
  #rate = 0;
  #notedAtMs = 0;
  #unnoted = 0;

  /** A backlog is no traffic. But what has gathered during a wait may take several fetches, and they count as one. */
  note(fetched: number, nowMs: number, isBehind = false): void {
    const events = this.#unnoted + fetched;
    this.#unnoted = isBehind && this.waitMs > 0 ? events : 0;
    if (isBehind) return;
    const sinceMs = nowMs - this.#notedAtMs;
    this.#rate = Math.min(RATE.dense, this.#rate * Math.exp(-sinceMs / 1000) + events);
    this.#notedAtMs = nowMs;
    // The wait rises late, since a process has time to spare at the lower rates.
    const density = Math.max(0, this.#rate - RATE.sparse) / (RATE.dense - RATE.sparse);
    this.waitMs = Math.min(LONGEST_WAIT_MS * density ** 3, (sinceMs * ENOUGH_EVENTS) / Math.max(1, events));
  }
}
