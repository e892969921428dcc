import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { errorText } from '#core/base';
import { EventLog } from '#platform/kafka';
import { Chores, Logger } from '#platform/service';
import { Settings } from '#platform/settings';
import { Streams } from '#streams/streams';
import { planOf } from '../job.js';
import { readingsOf } from '../job-binder.js';
import { FirstPhase } from './first-phase.js';
import type { Portion } from './portion.js';
import { OFFERS_CHANNEL, PortionQueue } from './portion-queue.js';

/** One is worked on while the other waits for Kafka or Postgres. */
const AT_ONCE = 2;
/** For the slices that one portion's ranges hold together. */
const FETCH_BYTES = 8_000_000;
const LOOK_EVERY_MS = 60_000;

/** Digests the portions that any job's task has offered. Every aggregator runs one. */
@Injectable()
export class PortionWorker implements OnApplicationBootstrap {
  constructor(
    private readonly queue: PortionQueue,
    private readonly streams: Streams,
    private readonly eventLog: EventLog,
    private readonly chores: Chores,
    private readonly log: Logger,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    const round = async (signal: AbortSignal) => {
      const claimed = await this.queue.claim();
      if (claimed) await this.queue.deliver(claimed.id, await this.#digest(claimed.portion, signal));
      return claimed !== undefined;
    };
    for (let started = 0; started < AT_ONCE; started++)
      this.chores.repeat({ purpose: "share jobs' backlogs", channel: OFFERS_CHANNEL, everyMs: LOOK_EVERY_MS, round });
    this.chores.repeat({
      purpose: 'delete forsaken portions',
      everyMs: LOOK_EVERY_MS,
      round: () => this.queue.expire(),
    });
  }

  /** After any fault the digest is empty. The task then reads the events itself, and reports what it meets. */
  async #digest(portion: Portion, signal: AbortSignal): Promise<string> {
    const { terms, ranges } = portion;
    try {
      const plan = planOf(terms, this.settings);
      return await new FirstPhase(portion, {
        plan,
        readings: await readingsOf(plan, terms, this.streams),
        maxJsonDepth: this.settings.maxJsonDepth,
        slicesOf: (range) => this.eventLog.slicesIn(range, FETCH_BYTES / ranges.length),
      }).digest(signal);
    } catch (error) {
      this.log.debug(`A portion was not digested: ${errorText(error)}`);
      return '';
    }
  }
}
