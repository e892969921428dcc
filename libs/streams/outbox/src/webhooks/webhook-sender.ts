import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { Injectable } from '@nestjs/common';
import type { WebhookTarget } from '#core/api';
import { must } from '#core/base';
import { EffectWriters } from '#streams/groups';
import { itemWriter } from '../item-writer.js';
import { Outbox } from '../outbox.js';
import { Refusal, type Delivery, type Sender } from '../sender.js';
import { WebhookGuard } from './guard.js';

const ANSWER_MS = 15_000;
/** These are about the hub's key, the address or the moment, and say nothing about a row. */
const NOT_ABOUT_ROWS = [401, 403, 404, 408, 429];

export const blamesRows = (status: number): boolean =>
  status >= 400 && status < 500 && !NOT_ABOUT_ROWS.includes(status);

@Injectable()
export class WebhookSender implements Sender<WebhookTarget> {
  readonly kind = 'webhook';
  readonly lockMs = ANSWER_MS + 5000;
  readonly queuesAtOnce = 64;
  readonly batchesATry = 1;

  constructor(
    outbox: Outbox,
    writers: EffectWriters,
    private readonly guard: WebhookGuard,
  ) {
    outbox.serve(this);
    writers.add(itemWriter(this.kind, outbox));
  }

  /** It follows no redirect, which could lead anywhere. */
  async send({ target, requestId, contentType, payloads: [body] }: Delivery<WebhookTarget>): Promise<void> {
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
    const status = must(answer.statusCode, 'an answer has a status');
    if (status >= 300) throw new (blamesRows(status) ? Refusal : Error)(`It answered ${status}.`);
  }
}
