import { pause } from '#core/base';
import { range } from '#testing';
import type { Api, Write } from './api.js';
import { WriteLog } from './write-log.js';

const BETWEEN_MS = 250;

export interface PosterOptions {
  readonly eventsASecond: number;
  /** Only for writes that name themselves, so that the hub can tell a repeat. */
  readonly isRetried: boolean;
  writeOf(numbers: readonly number[]): Write;
}

/** An HTTP client that posts numbered events, one request at a time. */
export class Poster {
  readonly writes = new WriteLog();
  isPublishing = true;
  isIdle = false;

  constructor(
    private readonly api: Api,
    private readonly options: PosterOptions,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    const count = Math.ceil((this.options.eventsASecond * BETWEEN_MS) / 1000);
    for (; this.isPublishing && !signal.aborted; await pause(BETWEEN_MS, signal)) {
      const numbers = range(count).map(() => this.writes.begin());
      const write = this.options.writeOf(numbers);
      let outcome = await this.api.outcomeOf(write);
      while (this.options.isRetried && outcome !== 'acknowledged') {
        await pause(BETWEEN_MS, signal);
        if (signal.aborted) return;
        outcome = await this.api.outcomeOf(write);
      }
      for (const n of numbers) this.writes.settle(n, outcome);
    }
    this.isIdle = true;
  }
}
