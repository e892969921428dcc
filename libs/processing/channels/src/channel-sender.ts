import { Injectable } from '@nestjs/common';
import { Database } from '#platform/postgres';
import {
  ANSWER_MS,
  blamesItems,
  Outbox,
  post,
  Refusal,
  WebhookGuard,
  type Delivery,
  type Sender,
} from '#streams/outbox';
import { channelNamed } from './stored-channels.js';

@Injectable()
export class ChannelSender implements Sender {
  readonly kind = 'channel';
  readonly lockMs = ANSWER_MS + 5000;
  readonly queuesAtOnce = 64;
  readonly batchesATry = 1;

  constructor(
    outbox: Outbox,
    private readonly database: Database,
    private readonly guard: WebhookGuard,
  ) {
    outbox.serve(this);
  }

  async send({ destination, requestId, payloads: [body] }: Delivery): Promise<void> {
    const { webhook } = (await channelNamed(this.database, destination)).terms;
    if (!webhook) throw new Error('Only a webhook can be sent to.');
    const addresses = await this.guard.addressesOf(webhook.url);
    const { status } = await post({ ...webhook, addresses, requestId, contentType: 'application/json', body });
    if (status >= 300) throw new (blamesItems(status) ? Refusal : Error)(`It answered ${status}.`);
  }
}
