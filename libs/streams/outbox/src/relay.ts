import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { backoffMs, errorText } from '#core/base';
import { Database } from '#platform/postgres';
import { Chores, Logger } from '#platform/service';
import { WebhookGuard } from './webhooks/guard.js';
import { nextStep } from './next-step.js';
import { WEBHOOKS_CHANNEL } from './outbox.js';
import { RequestQueue, type Request } from './queues.js';

const [ANSWER_MS, LOCK_MS, MAX_BACKOFF_MS] = [15_000, 20_000, 30_000];
const AT_ONCE = 64;

/** Sends each output's requests in order, at least once. One that fails holds up no other output. */
@Injectable()
export class WebhookRelay implements OnApplicationBootstrap {
  readonly #queue: RequestQueue;
  #wake = () => {};
  #sending = 0;

  constructor(
    database: Database,
    private readonly guard: WebhookGuard,
    private readonly chores: Chores,
    private readonly log: Logger,
  ) {
    this.#queue = new RequestQueue(database);
  }

  onApplicationBootstrap(): void {
    this.#wake = this.chores.repeat({
      purpose: 'send webhook requests',
      channel: WEBHOOKS_CHANNEL,
      // The time limit finds requests whose relay died with the lock.
      everyMs: LOCK_MS / 2,
      round: () => this.#sendDue(),
    });
  }

  /** It does not wait for the answers, so that a slow webhook holds up no other. */
  async #sendDue(): Promise<void> {
    for (const request of await this.#queue.lockDue(AT_ONCE - this.#sending, LOCK_MS)) {
      this.#sending++;
      void this.#deliver(request)
        .catch((error) => this.log.debug(`Cannot note what became of a webhook request: ${errorText(error)}`))
        .finally(() => (this.#sending--, this.#wake()));
    }
  }

  async #deliver(request: Request): Promise<void> {
    const { status, problem } = await this.#post(request).then(
      (status) => ({ status, problem: `It answered ${status}.` }),
      (error: unknown) => ({ status: undefined, problem: errorText(error) }),
    );
    const step = nextStep(status, request);
    switch (step.kind) {
      case 'done':
        return this.#queue.remove(request);
      case 'halve':
        return this.#queue.halve(request);
      case 'give-up':
        return this.#queue.giveUp(request, `The webhook "${request.output}" refused it. ${problem}`);
      case 'repeat': {
        const waitMs = backoffMs(step.refusals || request.tries, MAX_BACKOFF_MS);
        await this.#queue.postpone(request, waitMs, problem, step.refusals);
        setTimeout(this.#wake, waitMs).unref();
      }
    }
  }

  /** Gives the answer's status. It follows no redirect, which could lead anywhere. */
  async #post({ target, requestId, contentType, body }: Request): Promise<number> {
    const addresses = await this.guard.addressesOf(target.url);
    const url = new URL(target.url);
    const outgoing = (url.protocol === 'https:' ? https : http).request(url, {
      method: 'POST',
      headers: { ...target.headers, 'content-type': contentType, 'idempotency-key': requestId },
      lookup: (_host, _options, found) => found(null, addresses),
    });
    const deadline = setTimeout(
      () => outgoing.destroy(new Error(`No answer came within ${ANSWER_MS / 1000} s.`)),
      ANSWER_MS,
    );
    outgoing.on('close', () => clearTimeout(deadline)).on('error', () => {});
    const [answer] = (await once(outgoing.end(body), 'response')) as [IncomingMessage];
    answer.on('error', () => {}).resume();
    return answer.statusCode!;
  }
}
