import type { HealthReport } from '#core/api';
import { sharedWhileRunning, withinMs } from '#core/base';
import type { EventLog } from '#platform/kafka';
import type { Database } from '#platform/postgres';
import type { Drain } from './drain.js';

const ANSWER_MS = 3000;

export class Health {
  #last = { postgres: true, kafka: true };

  constructor(
    private readonly database: Database,
    private readonly eventLog: EventLog,
    private readonly drain: Drain,
  ) {}

  async check(): Promise<HealthReport> {
    // A stopping service closes its own connections, which says nothing about Kafka or Postgres.
    const found = this.drain.signal.aborted ? this.#last : await this.#ask();
    if (this.drain.signal.aborted) return { ready: false, ...this.#last, draining: true };
    this.#last = found;
    return { ready: found.postgres && found.kafka, ...found };
  }

  /** Anyone may ask, so callers share the check in flight. */
  readonly #ask = sharedWhileRunning(async () => {
    // A standby answers too, and so does a managed Postgres that has gone read-only on a full disk.
    const isWritable = this.database
      .rows(`SELECT WHERE current_setting('transaction_read_only') = 'off'`)
      .then((rows) => rows.length > 0);
    const [postgres, kafka] = await Promise.all([affirms(isWritable), affirms(this.eventLog.ping().then(() => true))]);
    return { postgres, kafka };
  });
}

async function affirms(answer: Promise<boolean>): Promise<boolean> {
  return (await withinMs(ANSWER_MS, answer)) && answer.catch(() => false);
}
