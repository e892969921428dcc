import type { CatchUpLine } from './catch-up-line.js';
import type { Outcome } from './outcome.js';
import { DeadlineError } from './task-handler.js';

export interface BatchLimits {
  /** This and `most` are in events. */
  readonly first: number;
  readonly most: number;
  /** How many fetches one batch may join while its task is behind. The default is one, and 0 fetches nothing ahead. */
  readonly fetches?: number;
  /** The handler keeps no record past its checkpoint, so later fetches may overwrite the bytes. */
  readonly reusesBytes?: boolean;
  /** Each large batch then needs a place there, from its fetch to its checkpoint. */
  readonly line?: CatchUpLine;
}

/** One call of a processor in the hub gets no more. A larger batch takes several calls. */
export const MOST_EVENTS_A_CALL = 1000;

export const USUAL_BATCHES: BatchLimits = { first: 50, most: MOST_EVENTS_A_CALL };

/** It is one call that has missed the deadline, however large its batch was. */
export const sizeAfterDeadline = (events: number): number => Math.ceil(Math.min(events, MOST_EVENTS_A_CALL) / 2);

/** Large batches share a checkpoint's cost, but a slow processor must not be handed more than it can do in time. */
export class BatchSize {
  events: number;
  /** A full batch that is done in this time is followed by one of twice the size. */
  #quickMs = 2500;

  constructor(readonly limits = USUAL_BATCHES) {
    this.events = limits.first;
  }

  async learnFrom(events: number, process: () => Promise<Outcome>): Promise<Outcome> {
    const startMs = performance.now();
    try {
      const outcome = await process();
      const isQuick = events >= this.events && performance.now() - startMs < this.#quickMs;
      this.events = outcome.stoppedAfter ?? (isQuick ? Math.min(this.limits.most, this.events * 2) : this.events);
      return outcome;
    } catch (error) {
      if (error instanceof DeadlineError) {
        this.events = Math.min(this.events, sizeAfterDeadline(events));
        this.#quickMs = Math.min(this.#quickMs, error.deadlineMs / 4);
      }
      throw error;
    }
  }
}
