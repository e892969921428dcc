import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Database } from '#database';
import { errorText, plainText } from '#foundation';
import { backoffMs } from '#pacing';
import { Chores, Logger } from '#runtime';
import { WebhookGuard } from './guard.js';
import { WEBHOOKS_CHANNEL } from './outbox.js';
import type { WebhookTarget } from './target.js';

const [ANSWER_MS, LOCK_MS, MAX_BACKOFF_MS] = [15_000, 20_000, 30_000];
const AT_ONCE = 64;

interface Request {
  readonly id: number;
  readonly target: WebhookTarget;
  readonly requestId: string;
  readonly contentType: string;
  readonly body: string;
  readonly tries: number;
}

/** Walks the index from one output to the next, since a webhook that is down may have many requests waiting. */
const OLDEST_OF_EACH_OUTPUT = `
  WITH RECURSIVE oldest AS (
    (SELECT group_id, output, id FROM webhook_outbox ORDER BY 1, 2, 3 LIMIT 1)
    UNION ALL
    SELECT next.* FROM oldest, LATERAL (
      SELECT group_id, output, id FROM webhook_outbox
      WHERE (group_id, output) > (oldest.group_id, oldest.output) ORDER BY 1, 2, 3 LIMIT 1) next)
  SELECT id FROM oldest`;

/** Sends each output's requests in order, at least once. One that fails holds up no other output. */
@Injectable()
export class WebhookRelay implements OnApplicationBootstrap {
  #wake = () => {};
  #sending = 0;

  constructor(
    private readonly database: Database,
    private readonly guard: WebhookGuard,
    private readonly chores: Chores,
    private readonly log: Logger,
  ) {}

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
    for (const request of await this.#lockDue()) {
      this.#sending++;
      void this.#deliver(request)
        .catch((error) => this.log.debug(`Cannot note what became of a webhook request: ${errorText(error)}`))
        .finally(() => (this.#sending--, this.#wake()));
    }
  }

  #lockDue(): Promise<Request[]> {
    return this.database.rows<Request>(
      `UPDATE webhook_outbox SET tries = tries + 1, next_try_at = now() + $1 * interval '1 ms' WHERE id = ANY (ARRAY(
         SELECT id FROM webhook_outbox WHERE id IN (${OLDEST_OF_EACH_OUTPUT}) AND next_try_at <= now()
         ORDER BY next_try_at LIMIT $2 FOR UPDATE SKIP LOCKED))
       RETURNING id, target, request_id AS "requestId", content_type AS "contentType", body, tries`,
      [LOCK_MS, AT_ONCE - this.#sending],
    );
  }

  async #deliver(request: Request): Promise<void> {
    const problem = await this.#post(request).catch(errorText);
    if (!problem) return void (await this.database.rows('DELETE FROM webhook_outbox WHERE id = $1', [request.id]));
    const waitMs = backoffMs(request.tries, MAX_BACKOFF_MS);
    await this.database.rows(
      `UPDATE webhook_outbox SET problem = $2, next_try_at = now() + $3 * interval '1 ms' WHERE id = $1`,
      [request.id, plainText(problem, 500), waitMs],
    );
    setTimeout(this.#wake, waitMs).unref();
  }

  /** Gives the problem, if there is one. It follows no redirect, which could lead anywhere. */
  async #post({ target, requestId, contentType, body }: Request): Promise<string | undefined> {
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
    return answer.statusCode! < 300 ? undefined : `It answered ${answer.statusCode}.`;
  }
}
