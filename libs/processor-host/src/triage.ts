import type { LogRecord } from '#events';
import { errorText } from '#foundation';
import { backoffMs } from '#pacing';
import { senderOf, type FailureStreak } from './failure-streak.js';
import { DeadlineError, NO_OUTCOME, type Outcome } from './task-handler.js';

const TRIES = 5;
const MAX_BACKOFF_MS = 5000;
/** Time for a short outage to end, and for the group's other partitions to show whether they fail too. */
const SECOND_OPINION_MS = 1000;

/** An event that failed alone. */
export interface Suspect {
  readonly record: LogRecord;
  readonly reason: string;
  /** False when the event itself is surely at fault. */
  readonly isDoubtful: boolean;
}

export interface Steps {
  readonly signal: AbortSignal;
  process(records: readonly LogRecord[]): Promise<Outcome>;
  /** Commits `failed` as dead letters, and the `records` after them with their outcome. */
  commit(failed: readonly Suspect[], records: readonly LogRecord[], outcome: Outcome): Promise<void>;
  /** Forgets the last outcome instead of committing it. */
  discard(): void;
  /** What is known to follow the batch. */
  upcoming(): readonly LogRecord[];
  /** Hands over up to `count` of the upcoming events, to be settled with this batch. */
  extend(count: number): readonly LogRecord[];
  /** Says why, and waits. Throws when the task is to stop. */
  wait(problem: string, ms: number): Promise<void>;
}

type Attempt =
  | { readonly kind: 'done'; readonly outcome: Outcome }
  | { readonly kind: 'failed' | 'overdue' | 'bad-event'; readonly reason: string };

/** Sees one batch through: every event ends up processed or a dead letter, in order. */
export class Triage {
  #untried: readonly LogRecord[];
  /** They come before the untried events, and are held back so that an outage makes no dead letters. */
  #suspects: Suspect[] = [];
  #partSize: number;
  #largestPart = Infinity;
  #failedTries = 0;
  /** Suspects after which another event succeeded. If they fail once more, the fault is their own. */
  readonly #onLastTurn = new Set<LogRecord>();

  constructor(
    batch: readonly LogRecord[],
    private readonly steps: Steps,
    private readonly streak: FailureStreak,
  ) {
    this.#untried = batch;
    this.#partSize = batch.length;
  }

  async settle(): Promise<void> {
    while (this.#untried.length + this.#suspects.length > 0) {
      if (this.#doubts.length > 0 && this.streak.isOutage) await this.#waitOutOutage();
      else if (this.#untried.length > 0) await this.#tryNextPart();
      else await this.#judgeSuspects();
    }
  }

  get #doubts(): Suspect[] {
    return this.#suspects.filter(({ isDoubtful }) => isDoubtful);
  }

  /** Once the tries are spent, a part that fails is halved. The one after a success is doubled. */
  async #tryNextPart(): Promise<void> {
    const part = this.#untried.slice(0, this.#partSize);
    const attempt = await this.#attempt(part);
    if (attempt.kind === 'done')
      return this.#doubts.length > 1 ? this.#startOver() : this.#commit(part, attempt.outcome);

    // A bad event would fail the same way again, and so would more events than there is time for.
    const isWorthRepeating = attempt.kind === 'failed' || (attempt.kind === 'overdue' && part.length === 1);
    if (isWorthRepeating && ++this.#failedTries < TRIES) {
      await this.steps.wait(
        `Try ${this.#failedTries} of ${TRIES} failed: ${attempt.reason}`,
        backoffMs(this.#failedTries),
      );
      return;
    }
    this.#partSize = Math.ceil(part.length / 2);
    if (attempt.kind === 'overdue') this.#largestPart = this.#partSize;
    if (part.length > 1) return;
    const isDoubtful = attempt.kind !== 'bad-event' && !this.#onLastTurn.has(part[0]!);
    this.#suspects.push({ record: part[0]!, reason: attempt.reason, isDoubtful });
    this.#untried = this.#untried.slice(1);
  }

  /** The batch ends in suspects. Another sender's event, if one has come since, can show whether they are at fault. */
  async #judgeSuspects(): Promise<void> {
    const [doubt] = this.#doubts;
    if (!doubt) return this.#commit([], NO_OUTCOME);
    await this.steps.wait(doubt.reason, SECOND_OPINION_MS);
    if (this.streak.isOutage) return;
    const attempt = await this.#attempt([doubt.record]);
    if (attempt.kind === 'done') {
      this.#acquit(this.#suspects.indexOf(doubt));
      return this.#commit([doubt.record], attempt.outcome);
    }
    const failing = new Set(this.#doubts.map(({ record }) => senderOf(record)));
    const witness = this.steps.upcoming().findIndex((record) => !failing.has(senderOf(record)));
    this.#untried = witness < 0 ? [] : this.steps.extend(witness + 1);
    if (this.#untried.length === 0) await this.#commit([], NO_OUTCOME);
  }

  /** Ends when the first suspect succeeds, or when any other event does and so shows that there is no outage. */
  async #waitOutOutage(): Promise<void> {
    const doubt = this.#doubts[0]!;
    const problem = `Events of several devices fail in a row, so this is taken for an outage: ${doubt.reason}`;
    const probed = new Set<LogRecord>();
    const acquitted = this.#acquit(this.#suspects.indexOf(doubt));
    for (let round = 1; this.streak.isOutage; round++) {
      await this.steps.wait(problem, backoffMs(round, MAX_BACKOFF_MS));
      const attempt = await this.#attempt([doubt.record]);
      if (attempt.kind === 'done') return this.#commit([doubt.record], attempt.outcome);
      const later = [...this.#untried.slice(1), ...this.steps.upcoming()];
      // Each may have had its probe while the outage was real.
      if (later.every((record) => probed.has(record))) probed.clear();
      const probe = later.findLast((record) => !probed.has(record));
      if (!probe) continue;
      probed.add(probe);
      if ((await this.#attempt([probe])).kind === 'done') this.steps.discard();
    }
    for (const record of acquitted) this.#onLastTurn.add(record);
  }

  /** A success after a run of failures may be the end of an outage, so those get another turn before it. */
  #startOver(): void {
    this.steps.discard();
    for (const record of this.#acquit(0)) this.#onLastTurn.add(record);
  }

  /** Makes the suspects from `index` on untried again, and returns them. */
  #acquit(index: number): LogRecord[] {
    const records = this.#suspects.splice(index).map(({ record }) => record);
    this.#untried = [...records, ...this.#untried];
    return records;
  }

  async #commit(part: readonly LogRecord[], outcome: Outcome): Promise<void> {
    await this.steps.commit(this.#suspects, part, outcome);
    this.#suspects = [];
    this.#untried = this.#untried.slice(part.length);
    this.#partSize = Math.min(this.#largestPart, Math.max(1, part.length * 2));
  }

  /** An error that calls itself retryable is waited out here, and counts as no try. */
  async #attempt(records: readonly LogRecord[]): Promise<Attempt> {
    for (let round = 1; ; round++) {
      try {
        const outcome = await this.steps.process(records);
        this.streak.succeeded();
        return { kind: 'done', outcome };
      } catch (error) {
        // A try that the stop cut short says nothing about its events.
        this.steps.signal.throwIfAborted();
        const { retryable, code } = Object(error) as { retryable?: unknown; code?: unknown };
        const reason = errorText(error);
        if (code === 'json.invalid') return { kind: 'bad-event', reason };
        if (retryable !== true) {
          this.streak.failed(records);
          return { kind: error instanceof DeadlineError ? 'overdue' : 'failed', reason };
        }
        await this.steps.wait(reason, backoffMs(round, MAX_BACKOFF_MS));
      }
    }
  }
}
