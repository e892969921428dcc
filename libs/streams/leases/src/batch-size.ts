import { DeadlineError } from './task-handler.js';

/** In events. */
export interface BatchLimits {
  readonly first: number;
  readonly most: number;
}

export const USUAL_BATCHES: BatchLimits = { first: 50, most: 1000 };

/** Large batches share a checkpoint's cost, but a slow processor must not be handed more than it can do in time. */
export class BatchSize {
  events: number;
  /** A full batch that is done in this time is followed by one of twice the size. */
  #quickMs = 2500;

  constructor(private readonly limits = USUAL_BATCHES) {
    this.events = limits.first;
  }

  async learnFrom<Result>(events: number, process: () => Promise<Result>): Promise<Result> {
    const startMs = performance.now();
    try {
      const result = await process();
      if (events >= this.events && performance.now() - startMs < this.#quickMs) {
        this.events = Math.min(this.limits.most, this.events * 2);
      }
      return result;
    } catch (error) {
      if (error instanceof DeadlineError) {
        this.events = Math.min(this.events, Math.ceil(events / 2));
        this.#quickMs = Math.min(this.#quickMs, error.deadlineMs / 4);
      }
      throw error;
    }
  }
}
