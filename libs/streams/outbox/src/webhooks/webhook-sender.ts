import { Injectable } from '@nestjs/common';
import type { WebhookTarget } from '#core/api';
import { EffectWriters } from '#streams/groups';
import { itemWriter } from '../item-writer.js';
import { Outbox } from '../outbox.js';
import { Refusal, type Delivery, type Sender } from '../sender.js';
import { WebhookGuard } from './guard.js';
import { ANSWER_MS, blamesItems, post } from './post.js';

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

  async send({ target, requestId, contentType, payloads: [body] }: Delivery<WebhookTarget>): Promise<void> {
    const addresses = await this.guard.addressesOf(target.url);
    const { status } = await post({ ...target, addresses, requestId, contentType, body });
    if (status >= 300) throw new (blamesItems(status) ? Refusal : Error)(`It answered ${status}.`);
  }
}
