import type { Database } from '#database';
import type { EventLog } from '#event-log';
import { withinMs } from '#foundation';

export interface HealthReport {
  readonly ready: boolean;
  readonly postgres: boolean;
  readonly kafka: boolean;
}

const ANSWER_MS = 3000;

export class Health {
  #checking: Promise<HealthReport> | undefined;

  constructor(
    private readonly database: Database,
    private readonly log: EventLog,
  ) {}

  /** Anyone may ask, so callers share the check in flight. */
  check(): Promise<HealthReport> {
    return (this.#checking ??= this.#check().finally(() => (this.#checking = undefined)));
  }

  async #check(): Promise<HealthReport> {
    const [postgres, kafka] = await Promise.all([answers(this.database.rows('SELECT 1')), answers(this.log.ping())]);
    return { ready: postgres && kafka, postgres, kafka };
  }
}

async function answers(call: Promise<unknown>): Promise<boolean> {
  return (await withinMs(ANSWER_MS, call)) && call.then(() => true).catch(() => false);
}
