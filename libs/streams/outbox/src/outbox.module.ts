import { Module } from '@nestjs/common';
import { sweeps } from '#platform/service';
import { CheckpointsModule } from '#streams/groups';
import { OutboxExpiry } from './expiry.js';
import { Outbox } from './outbox.js';
import { StreamSender } from './stream-sender.js';
import { WebhookGuard } from './webhooks/guard.js';
import { WebhookSender } from './webhooks/webhook-sender.js';

@Module({ providers: [Outbox, StreamSender], exports: [Outbox, StreamSender] })
export class OutboxModule {}

@Module({ imports: [OutboxModule, CheckpointsModule], providers: [WebhookSender, WebhookGuard] })
export class WebhooksModule {}

@Module({ providers: [OutboxExpiry, sweeps(OutboxExpiry)] })
export class OutboxExpiryModule {}
