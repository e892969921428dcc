import { Injectable } from '@nestjs/common';
import { getOrAdd } from '#core/base';
import { EventLog } from '#platform/kafka';
import { Database } from '#platform/postgres';
import type { Confirmation } from '#streams/leases';

export const CONFIRM_EVERY_MS = 200;
/** Kafka stamps an event a moment before it writes it. */
const UNSEEN_MS = 500;
const CLOCK_KEPT_MS = 30_000;

/** Tells tasks that silence is real. The tasks of a process share each answer. */
@Injectable()
export class LogEnds {
  readonly #asked = new Map<string, Promise<Confirmation>>();
  #clock = { aheadMs: NaN, readAtMs: -Infinity };

  constructor(
    private readonly database: Database,
    private readonly eventLog: EventLog,
  ) {}

  /** By the database's clock, so that a worker whose own is wrong closes no window early. It needs `readClock` first. */
  get nowMs(): number {
    return performance.now() + this.#clock.aheadMs;
  }

  async readClock(): Promise<void> {
    if (performance.now() - this.#clock.readAtMs <= CLOCK_KEPT_MS) return;
    const row = await this.database.row<{ now: Date }>('SELECT clock_timestamp() AS now');
    this.#clock = { aheadMs: row.now.getTime() - performance.now(), readAtMs: performance.now() };
  }

  confirm(stream: string): Promise<Confirmation> {
    return getOrAdd(this.#asked, stream, () => {
      const forget = () => setTimeout(() => this.#asked.delete(stream), CONFIRM_EVERY_MS / 2).unref();
      return this.#ask(stream).finally(forget);
    });
  }

  async #ask(stream: string): Promise<Confirmation> {
    await this.readClock();
    const completeMs = Math.floor(this.nowMs) - UNSEEN_MS;
    return { ends: await this.eventLog.stampedEnds(stream), completeMs };
  }
}
