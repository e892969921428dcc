import { setMaxListeners } from 'node:events';
import type { OnModuleDestroy } from '@nestjs/common';
import { backoffMs, errorText, Wakeup, type Log } from '#core/base';
import type { Database } from '#platform/postgres';

export interface Chore {
  /** Completes the sentence "Cannot …". */
  readonly purpose: string;
  /** The longest wait before a round, the first one included. */
  readonly everyMs: number;
  /** A `NOTIFY` on it ends the wait, and so does each new connection to Postgres. */
  readonly channel?: string;
  /** True says that there is more to do, and the next round follows at once. */
  round(signal: AbortSignal): Promise<boolean | void>;
}

/** Runs a service's recurring work until it closes. A chore's rounds never overlap, and one that fails is tried again. */
export class Chores implements OnModuleDestroy {
  readonly #closed = new AbortController();

  constructor(
    private readonly database: Pick<Database, 'listen'>,
    private readonly log: Log,
  ) {
    // Each chore waits on it.
    setMaxListeners(0, this.#closed.signal);
  }

  /** Returns a function that ends the chore's wait. */
  repeat(chore: Chore): () => void {
    const news = new Wakeup();
    if (chore.channel) this.database.listen(chore.channel, { onNews: news.notify, onListening: news.notify });
    void this.#run(chore, news, this.#closed.signal);
    return news.notify;
  }

  onModuleDestroy(): void {
    this.#closed.abort();
  }

  async #run(chore: Chore, news: Wakeup, signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted;) {
      await news.wait(failures === 0 ? chore.everyMs : backoffMs(failures, chore.everyMs), signal);
      try {
        while (!signal.aborted && (await chore.round(signal)));
        failures = 0;
      } catch (error) {
        if (++failures === 1 && !signal.aborted) this.log.warn(`Cannot ${chore.purpose}: ${errorText(error)}`);
      }
    }
  }
}
