import { backoffMs, errorText, itemAt } from '#core/base';
import type { LogRecord } from '#core/events';
import { sizeAfterDeadline } from '../batch-size.js';
import { NO_OUTCOME, type Outcome } from '../outcome.js';
import { DeadlineError } from '../task-handler.js';
import type { Evidence } from './evidence.js';
import { isPassing } from './passing-errors.js';

const MAX_BACKOFF_MS = 3000;
/** How long an event must keep failing: long enough for a service to restart, or for a hiccup to pass. */
const PATIENCE_MS = { usual: 12_000, short: 1500 };
const LOOK_AHEAD_MS = 1000;
/** What JavaScript throws at a value that the code did not expect. */
const VALUE_ERRORS = ['TypeError', 'RangeError', 'SyntaxError'];

interface DeadLetter {
  readonly record: LogRecord;
  readonly reason: string;
}

export interface Steps {
  readonly signal: AbortSignal;
  /** They were dead letters already, so one that fails again needs no evidence. */
  readonly isReplay: boolean;
  /** Fires and commits the timers that come before it, so that no event is blamed for one. */
  reach(record: LogRecord): Promise<void>;
  process(records: readonly LogRecord[], onOutsideCall: () => void): Promise<Outcome>;
  /** Begins to commit the dead letters, and the `records` after them with their outcome. */
  commit(deadLetters: readonly DeadLetter[], records: readonly LogRecord[], outcome: Outcome): Promise<void>;
  /** Forgets the outcomes since the last commit. */
  discard(): void;
  /** What is known to follow the batch. */
  upcoming(): readonly LogRecord[];
  /** Says why, and waits. Throws when the task is to stop. */
  wait(problem: string, ms: number): Promise<void>;
}

interface Success {
  readonly kind: 'done';
  readonly outcome: Outcome;
}

/** A failure that the error alone does not explain. */
interface Doubtful {
  readonly kind: 'doubtful';
  readonly reason: string;
  readonly error: unknown;
  /** For how long the event has failed. It is 0 for several events. */
  readonly lastedMs: number;
  /** Comparable events succeeded between the event's last failure and this one. */
  readonly isSingledOut: boolean;
}

type Failure = Doubtful | { readonly kind: 'passing' | 'bad-event'; readonly reason: string };

/** The first line of the error's stack. */
const siteOf = (error: unknown): string => (error instanceof Error && /^\s+at .*/m.exec(error.stack ?? '')?.[0]) || '';

/** Sees one batch through: every event ends up processed or a dead letter, in order. */
export class Triage {
  #untried: readonly LogRecord[];
  /** They come before the untried events, and share the next commit. */
  #deadLetters: DeadLetter[] = [];
  #partSize: number;
  #largestPart = Infinity;
  /** It lasts until a call outside succeeds, since a client that has lost its service may fail without calling it. */
  #isOutsideInDoubt = false;

  constructor(
    batch: readonly LogRecord[],
    private readonly steps: Steps,
    private readonly evidence: Evidence,
  ) {
    this.#untried = batch;
    this.#partSize = batch.length;
  }

  /** A part that fails is halved, and the one after a success is doubled. */
  async settle(): Promise<void> {
    while (this.#untried.length > 0) {
      const part = this.#untried.slice(0, this.#partSize);
      await this.steps.reach(itemAt(part, 0));
      const attempt = await this.#attempt(part);
      if (attempt.kind === 'done') await this.#commit(part.slice(0, attempt.outcome.stoppedAfter), attempt.outcome);
      else if (part.length === 1) await this.#examine(itemAt(part, 0), attempt);
      else await this.#halve(part, attempt);
    }
    if (this.#deadLetters.length > 0) await this.#commit([], NO_OUTCOME);
  }

  async #halve({ length }: readonly LogRecord[], failure: Failure): Promise<void> {
    this.#partSize = Math.ceil(length / 2);
    if (failure.kind === 'passing') await this.steps.wait(failure.reason, backoffMs(1));
    if (failure.kind === 'doubtful' && failure.error instanceof DeadlineError)
      this.#largestPart = this.#partSize = sizeAfterDeadline(length);
  }

  /** Tries one event until it succeeds, or is shown to be the cause. */
  async #examine(record: LogRecord, firstFailure: Failure): Promise<void> {
    const incomparable = new Set<LogRecord>();
    let failure = firstFailure;
    let hasLookedAhead = false;
    for (let round = 1; !this.#isEventAtFault(failure, hasLookedAhead); round++) {
      const waitMs = backoffMs(round, MAX_BACKOFF_MS);
      await this.steps.wait(this.#describe(record, failure), waitMs);
      hasLookedAhead = failure.kind === 'doubtful' && failure.lastedMs + waitMs >= this.#patienceMsFor(failure);
      if (hasLookedAhead) await this.#lookAhead(record, incomparable);
      const attempt = await this.#attempt([record]);
      if (attempt.kind === 'done') return this.#commit([record], attempt.outcome);
      failure = attempt;
    }
    if (failure.kind === 'doubtful' && !this.steps.isReplay) {
      this.evidence.noteBadEventAt(siteOf(failure.error));
      this.#isOutsideInDoubt = false;
    }
    this.#deadLetters.push({ record, reason: failure.reason });
    this.#untried = this.#untried.slice(1);
  }

  #isEventAtFault(failure: Failure, hasLookedAhead: boolean): boolean {
    if (failure.kind !== 'doubtful') return failure.kind === 'bad-event';
    if (this.steps.isReplay) return true;
    const patienceMs = this.#patienceMsFor(failure);
    if (failure.lastedMs < patienceMs) return false;
    if (failure.isSingledOut) return true;
    // Code that calls nothing outside has only the event to go by.
    return !this.#isOutsideInDoubt && !this.evidence.isEverythingFailing && (hasLookedAhead || patienceMs === 0);
  }

  /** The first bad event of a kind takes time to prove. Those that follow must not hold the partition up as long. */
  #patienceMsFor({ error }: Doubtful): number {
    const isKnown = this.evidence.hasSeenBadEventAt(siteOf(error));
    if (this.#isOutsideInDoubt) return isKnown ? PATIENCE_MS.short : PATIENCE_MS.usual;
    if (isKnown) return 0;
    return error instanceof Error && VALUE_ERRORS.includes(error.name) ? PATIENCE_MS.short : PATIENCE_MS.usual;
  }

  #describe({ offset }: LogRecord, { kind, reason }: Failure): string {
    return kind === 'passing' ? reason : `The event at offset ${offset} fails, and is tried again: ${reason}`;
  }

  /** Tries later events until a comparable one succeeds, and keeps none of their results. */
  async #lookAhead(failing: LogRecord, incomparable: Set<LogRecord>): Promise<void> {
    const { evidence, steps } = this;
    const mustCallOutside = this.#isOutsideInDoubt;
    const endMs = performance.now() + LOOK_AHEAD_MS;
    const isShown = () => evidence.hasSuccessSince(failing, mustCallOutside);
    let hasOutcomes = false;
    for (const later of this.#worthTrying(incomparable)) {
      if (isShown() || performance.now() > endMs) break;
      const { kind } = await this.#attempt([later]);
      hasOutcomes ||= kind === 'done';
      if (kind === 'bad-event' || (kind === 'done' && !isShown())) incomparable.add(later);
      // A service that is down gets one more call a round, and no flood.
      else if (mustCallOutside) break;
    }
    if (hasOutcomes) steps.discard();
    this.#isOutsideInDoubt = mustCallOutside;
  }

  /** The later events that have not failed, or else the one that has failed least. */
  #worthTrying(incomparable: ReadonlySet<LogRecord>): LogRecord[] {
    const failures = (record: LogRecord) => this.evidence.failureCountOf(record);
    const later = [...this.#untried.slice(1), ...this.steps.upcoming()].filter((record) => !incomparable.has(record));
    const unfailed = later.filter((record) => failures(record) === 0);
    return unfailed.length > 0 ? unfailed : later.sort((a, b) => failures(a) - failures(b)).slice(0, 1);
  }

  async #commit(part: readonly LogRecord[], outcome: Outcome): Promise<void> {
    await this.steps.commit(this.#deadLetters, part, outcome);
    this.#deadLetters = [];
    this.#untried = this.#untried.slice(part.length);
    this.#partSize = Math.min(this.#largestPart, part.length * 2);
  }

  async #attempt(records: readonly LogRecord[]): Promise<Success | Failure> {
    const { evidence } = this;
    const alone = records.length === 1 ? records[0] : undefined;
    const hadSuccess = (mustCallOutside: boolean) => !!alone && evidence.hasSuccessSince(alone, mustCallOutside);
    const succeededBefore = { any: hadSuccess(false), outside: hadSuccess(true) };
    const start = { moment: evidence.nextMoment(), ms: performance.now() };
    let hasCalledOutside = false;
    try {
      const outcome = await this.steps.process(records, () => (hasCalledOutside = true));
      evidence.noteSuccess(start.moment, hasCalledOutside);
      if (hasCalledOutside) this.#isOutsideInDoubt = false;
      return { kind: 'done', outcome };
    } catch (error) {
      // A try that the stop cut short says nothing about its events.
      this.steps.signal.throwIfAborted();
      const reason = errorText(error);
      if ((Object(error) as { code?: unknown }).code === 'json.invalid') return { kind: 'bad-event', reason };
      const failures = alone && evidence.noteFailure(alone, start.ms);
      this.#isOutsideInDoubt ||= hasCalledOutside;
      if (isPassing(error)) return { kind: 'passing', reason };
      const lastedMs = failures ? performance.now() - failures.firstAtMs : 0;
      const isSingledOut = succeededBefore[this.#isOutsideInDoubt ? 'outside' : 'any'];
      return { kind: 'doubtful', reason, error, lastedMs, isSingledOut };
    }
  }
}
