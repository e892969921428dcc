import type { LogRecord } from '#events';
import { backoffMs, errorText } from '#foundation';
import type { FailureStreak } from './failure-streak.js';
import { NO_OUTCOME, type Outcome } from './task-handler.js';

const TRIES = 5;
const MAX_BACKOFF_MS = 5000;
/** Time for the group's other partitions to show whether they fail too. */
const SECOND_OPINION_MS = 1000;

/** An event that failed alone. */
export interface Suspect {
  readonly record: LogRecord;
  readonly reason: string;
}

export interface Steps {
  process(records: readonly LogRecord[]): Promise<Outcome>;
  /** Commits `failed` as dead letters, and the `records` after them with their outcome. */
  commit(failed: readonly Suspect[], records: readonly LogRecord[], outcome: Outcome): Promise<void>;
  /** Forgets the last outcome instead of committing it. */
  discard(): void;
  /** What is known to follow the batch. */
  upcoming(): readonly LogRecord[];
  /** Says why, and waits. Throws when the task is to stop. */
  wait(problem: string, ms: number): Promise<void>;
}

type Attempt = { outcome: Outcome } | { outcome?: undefined; reason: string; isBadEvent: boolean };

/** Sees one batch through: every event ends up processed or a dead letter, in order. */
export class Triage {
  /** Once other events are seen to succeed, failures in this batch are the events' own. */
  #outageRuledOut = false;

  constructor(
    private readonly steps: Steps,
    private readonly streak: FailureStreak,
  ) {}

  async settle(batch: readonly LogRecord[]): Promise<void> {
    // Narrowing gives a lone event its last try.
    const wholeTries = batch.length === 1 ? TRIES - 1 : TRIES;
    for (let tries = 1; ; tries++) {
      const attempt = await this.#attempt(batch);
      if (attempt.outcome) return this.steps.commit([], batch, attempt.outcome);
      if (attempt.isBadEvent || tries === TRIES) break;
      await this.steps.wait(`Try ${tries} of ${TRIES} failed: ${attempt.reason}`, backoffMs(tries));
      if (tries === wholeTries) break;
    }
    for (let rest = batch; rest.length > 0;) rest = await this.#narrow(rest);
  }

  /** Halves a part that fails and doubles after one that succeeds. Returns what an outage left undone. */
  async #narrow(records: readonly LogRecord[]): Promise<readonly LogRecord[]> {
    // Suspects are held back until something succeeds, so that an outage makes no dead letters.
    let suspects: Suspect[] = [];
    let doubt: string | undefined;
    let size = Math.ceil(records.length / 2);
    let next = 0;
    const isOutage = () => doubt !== undefined && this.streak.isOutage && !this.#outageRuledOut;

    while (next < records.length && !isOutage()) {
      const part = records.slice(next, next + size);
      const attempt = await this.#attempt(part);
      if (attempt.outcome) {
        await this.steps.commit(suspects, part, attempt.outcome);
        [suspects, doubt] = [[], undefined];
        next += part.length;
        size *= 2;
      } else {
        size = Math.ceil(part.length / 2);
        if (part.length > 1) continue;
        suspects.push({ record: part[0]!, reason: attempt.reason });
        if (!attempt.isBadEvent) doubt = attempt.reason;
        next++;
      }
    }
    if (doubt !== undefined && !isOutage()) await this.steps.wait(doubt, SECOND_OPINION_MS);
    if (isOutage()) return this.#waitOut(records.slice(next - suspects.length), doubt!);
    if (suspects.length > 0) await this.steps.commit(suspects, [], NO_OUTCOME);
    return [];
  }

  /** Ends when the first event succeeds, or when any other does and so shows that there is no outage. */
  async #waitOut(records: readonly LogRecord[], reason: string): Promise<readonly LogRecord[]> {
    const [first, later] = [records.slice(0, 1), records.slice(1)];
    const probed = new Set<LogRecord>();
    for (let round = 1; this.streak.isOutage; round++) {
      const problem = `Events of several devices fail in a row, so this is taken for an outage: ${reason}`;
      await this.steps.wait(problem, backoffMs(round, MAX_BACKOFF_MS));
      const { outcome } = await this.#attempt(first);
      if (outcome) {
        await this.steps.commit([], first, outcome);
        return later;
      }
      const probe = [...later, ...this.steps.upcoming()].findLast((record) => !probed.has(record));
      if (!probe) continue;
      probed.add(probe);
      if ((await this.#attempt([probe])).outcome) this.steps.discard();
    }
    this.#outageRuledOut = true;
    return records;
  }

  /** An error that calls itself retryable is waited out here, and counts as no try. */
  async #attempt(records: readonly LogRecord[]): Promise<Attempt> {
    for (let round = 1; ; round++) {
      try {
        const outcome = await this.steps.process(records);
        this.streak.succeeded();
        return { outcome };
      } catch (error) {
        const { retryable, code } = Object(error) as { retryable?: unknown; code?: unknown };
        if (retryable !== true) {
          // What `event.json()` throws would be the same on every try.
          const isBadEvent = code === 'json.invalid';
          if (!isBadEvent) this.streak.failed(records);
          return { reason: errorText(error), isBadEvent };
        }
        await this.steps.wait(errorText(error), backoffMs(round, MAX_BACKOFF_MS));
      }
    }
  }
}
