const EVENTS = { first: 50, most: 1000 };
const QUICK_MS = 2500;
const SLOW_MS = 2 * QUICK_MS;

/** Large batches share a checkpoint's cost, but a slow processor must not be handed more than it can do in time. */
export class BatchSize {
  events = EVENTS.first;

  async learnFrom<Result>(events: number, process: () => Promise<Result>): Promise<Result> {
    const startMs = performance.now();
    try {
      const result = await process();
      if (events >= this.events && performance.now() - startMs < QUICK_MS) {
        this.events = Math.min(EVENTS.most, this.events * 2);
      }
      return result;
    } catch (error) {
      if (performance.now() - startMs > SLOW_MS) this.events = Math.min(this.events, Math.ceil(events / 2));
      throw error;
    }
  }
}
