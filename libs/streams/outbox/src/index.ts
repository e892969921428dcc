export { itemIn } from './dead-letters.js';
export { HUB_ORIGIN } from './expiry.js';
export { Outbox, retarget, unlockOutbox } from './outbox.js';
export { OutboxExpiryModule, OutboxModule, WebhooksModule } from './outbox.module.js';
export type { ItemEffect } from './sender.js';
export { StreamSender } from './stream-sender.js';
export { WebhookGuard } from './webhooks/guard.js';
