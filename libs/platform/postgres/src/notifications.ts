import type pg from 'pg';
import { backoffMs, errorText, pause, Wakeup, type Log } from '#core/base';
import type { Connection } from './connections.js';
import { isUnanswered } from './faults.js';

export interface Subscriber {
  onNews(payload: string): void;
  /** Listening has begun, or begun again. News from before is lost, so the subscriber reads afresh. */
  onListening(): void;
}

const PROBE_EVERY_MS = 10_000;

/** One connection that LISTENs for the whole process. */
export class Notifications {
  readonly #subscribers: { channel: string; subscriber: Subscriber }[] = [];
  readonly #changed = new Wakeup();
  readonly #closed = new AbortController();
  #running: Promise<void> | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly log: Log,
    /** Postgres has not answered on a connection that still seems open. */
    private readonly onSilence: () => void,
  ) {}

  subscribe(channel: string, subscriber: Subscriber): void {
    this.#subscribers.push({ channel, subscriber });
    this.#changed.notify();
    this.#running ??= this.#run();
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#closed;
    let failures = 0;
    while (!signal.aborted) {
      const client = new this.connection.Client({ ...this.connection, query_timeout: 5000 });
      client.on('error', this.#changed.notify).on('notification', (news) => this.#dispatch(news));
      try {
        await client.connect();
        failures = 0;
        await this.#listen(client, signal);
      } catch (error) {
        if (isUnanswered(error)) this.onSilence();
        if (++failures === 1) this.log.warn(`Lost Postgres, and trying again: ${errorText(error)}`);
      }
      await client.end();
      await pause(backoffMs(failures, 1000), signal);
    }
  }

  async #listen(client: pg.Client, signal: AbortSignal): Promise<void> {
    let listening = 0;
    while (!signal.aborted) {
      for (const { channel, subscriber } of this.#subscribers.slice(listening)) {
        await client.query(`LISTEN ${client.escapeIdentifier(channel)}`);
        subscriber.onListening();
        listening++;
      }
      await this.#changed.wait(PROBE_EVERY_MS, signal);
      // A connection that only listens would never find out that it is half open.
      await client.query('SELECT 1');
    }
  }

  #dispatch(news: pg.Notification): void {
    for (const { channel, subscriber } of this.#subscribers) {
      if (channel === news.channel) subscriber.onNews(news.payload ?? '');
    }
  }
}
