export { itemIn } from './dead-letters.js';
export { HUB_ORIGIN } from './expiry.js';
export { CHANNEL_ORIGIN, Outbox, retarget, unlockOutbox } from './outbox.js';
export { OutboxExpiryModule, OutboxModule, WebhooksModule } from './outbox.module.js';
export { Refusal, type Delivery, type ItemEffect, type Sender } from './sender.js';
export { StreamSender } from './stream-sender.js';
export { WebhookGuard } from './webhooks/guard.js';
export { ANSWER_MS, blamesItems, post } from './webhooks/post.js';
