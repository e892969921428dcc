import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { retry, Wakeup } from '#core/base';
import { primaryHost } from '#core/credentials';
import { CommandFeedback, FEEDBACK_CHANNEL, type FeedbackBatch } from '#devices/commands';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import type { Permit } from '../access/stream-access.js';
import type { SendingLink } from '../wire/sending-link.js';
import { toFeedbackMessage } from './feedback-message.js';

/** Hands the outcomes of commands to whichever receiver is free, one message at a time. */
@Injectable()
export class FeedbackReceivers implements OnApplicationBootstrap, OnModuleDestroy {
  readonly #receivers = new Set<Wakeup>();
  readonly #stopped = new AbortController();

  constructor(
    private readonly feedback: CommandFeedback,
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    const wakeAll = () => this.#receivers.forEach(({ notify }) => notify());
    this.database.listen(FEEDBACK_CHANNEL, { onNews: wakeAll, onListening: wakeAll });
  }

  onModuleDestroy(): void {
    this.#stopped.abort();
  }

  /** Runs until the link is gone. */
  async serve(sender: SendingLink, permit: Permit): Promise<void> {
    permit('ServiceConnect');
    sender.open('unsettled');
    const { signal } = sender;
    const news = new Wakeup();
    this.#receivers.add(news);
    signal.addEventListener('abort', () => this.#receivers.delete(news));
    while (!signal.aborted) {
      await sender.room();
      const taken = await retry(() => this.feedback.take(), { signal });
      await ('outcomes' in taken ? this.#deliver(sender, taken) : news.wait(taken.againInMs, signal));
    }
  }

  async #deliver(sender: SendingLink, batch: FeedbackBatch): Promise<void> {
    const { host, commandLockSeconds } = this.settings;
    const isDone = await sender.offer(toFeedbackMessage(batch, primaryHost(host)), commandLockSeconds * 1000);
    // Goes on after the link has closed. If the gateway stops first, the lock runs out.
    await retry(() => this.feedback[isDone ? 'complete' : 'abandon'](batch), { signal: this.#stopped.signal });
  }
}
