import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Database } from '#database';
import { EventLog } from '#event-log';
import { errorText } from '#foundation';
import { Wakeup } from '#pacing';
import { Logger } from '#runtime';
import { Settings } from '#settings';
import { Streams } from '#streams';
import { planOf } from '../job.js';
import { readingsOf } from '../job-binder.js';
import { FirstPhase } from './first-phase.js';
import type { Portion } from './portion.js';
import { OFFERS_CHANNEL, PortionQueue } from './portion-queue.js';

/** One is worked on while the other waits for Kafka or Postgres. */
const AT_ONCE = 2;
/** For the slices that one portion's ranges hold together. */
const FETCH_BYTES = 8_000_000;

/** Digests the portions that any job's task has offered. Every aggregator runs one. */
@Injectable()
export class PortionWorker implements OnApplicationBootstrap, OnModuleDestroy {
  readonly #closed = new AbortController();

  constructor(
    private readonly database: Database,
    private readonly queue: PortionQueue,
    private readonly streams: Streams,
    private readonly eventLog: EventLog,
    private readonly log: Logger,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    for (let started = 0; started < AT_ONCE; started++) {
      const news = new Wakeup();
      this.database.listen(OFFERS_CHANNEL, { onNews: news.notify, onListening: news.notify });
      void this.#run(news);
    }
  }

  onModuleDestroy(): void {
    this.#closed.abort();
  }

  async #run(news: Wakeup): Promise<void> {
    const { signal } = this.#closed;
    while (!signal.aborted) {
      await news.wait(Infinity, signal);
      try {
        for (let claimed; !signal.aborted && (claimed = await this.queue.claim());)
          await this.queue.deliver(claimed.id, await this.#digest(claimed.portion));
      } catch (error) {
        this.log.debug(`Portions are waiting: ${errorText(error)}`);
      }
    }
  }

  /** After any fault the digest is empty. The task then reads the events itself, and reports what it meets. */
  async #digest(portion: Portion): Promise<string> {
    const { terms, ranges } = portion;
    try {
      const plan = planOf(terms, this.settings);
      return await new FirstPhase(portion, {
        plan,
        readings: await readingsOf(plan, terms, this.streams),
        maxJsonDepth: this.settings.maxJsonDepth,
        slicesOf: (range) => this.eventLog.slicesIn(range, FETCH_BYTES / ranges.length),
      }).digest(this.#closed.signal);
    } catch (error) {
      this.log.debug(`A portion was not digested: ${errorText(error)}`);
      return '';
    }
  }
}
