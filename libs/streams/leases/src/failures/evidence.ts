import type { LogRecord } from '#core/events';

/** So many events that fail in a row point at the code, or at something that they all need. */
const FAILURES_OF_AN_OUTAGE = 3;

export interface Failures {
  readonly count: number;
  readonly firstAtMs: number;
  readonly lastMoment: number;
}

/** What the tries of one group's tasks on this worker have shown. */
export class Evidence {
  /** Orders the beginnings and ends of tries, several of which can share a millisecond. */
  #moment = 0;
  /** When the latest try that succeeded began, and the latest of those that called outside. */
  readonly #lastSuccess = { any: -1, outside: -1 };
  readonly #failures = new WeakMap<LogRecord, Failures>();
  readonly #failedInARow = new Set<LogRecord>();
  readonly #sitesOfBadEvents = new Set<string>();

  get isEverythingFailing(): boolean {
    return this.#failedInARow.size >= FAILURES_OF_AN_OUTAGE;
  }

  nextMoment(): number {
    return ++this.#moment;
  }

  noteSuccess(startMoment: number, hasCalledOutside: boolean): void {
    this.#lastSuccess.any = Math.max(this.#lastSuccess.any, startMoment);
    if (hasCalledOutside) this.#lastSuccess.outside = Math.max(this.#lastSuccess.outside, startMoment);
    this.#failedInARow.clear();
  }

  /** For an event that was tried alone. */
  noteFailure(record: LogRecord, startMs: number): Failures {
    const { count = 0, firstAtMs = startMs } = this.#failures.get(record) ?? {};
    const failures = { count: count + 1, firstAtMs, lastMoment: this.nextMoment() };
    this.#failures.set(record, failures);
    if (!this.isEverythingFailing) this.#failedInARow.add(record);
    return failures;
  }

  failureCountOf(record: LogRecord): number {
    return this.#failures.get(record)?.count ?? 0;
  }

  /** Whether other events have succeeded since this one last failed. Only one that calls outside shows that a service is up. */
  hasSuccessSince(record: LogRecord, mustCallOutside: boolean): boolean {
    const success = this.#lastSuccess[mustCallOutside ? 'outside' : 'any'];
    return success > (this.#failures.get(record)?.lastMoment ?? Infinity);
  }

  /** A site is the place in the code that threw. */
  noteBadEventAt(site: string): void {
    this.#sitesOfBadEvents.add(site);
  }

  hasSeenBadEventAt(site: string): boolean {
    return this.#sitesOfBadEvents.has(site);
  }
}
