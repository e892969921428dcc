export { HUB_ORIGIN } from './expiry.js';
export { itemIn, type ItemEffect } from './items.js';
export { Outbox, retarget, unlockOutbox } from './outbox.js';
export { OutboxExpiryModule, OutboxModule, WebhooksModule } from './outbox.module.js';
export { StreamSender } from './stream-sender.js';
export { WebhookGuard } from './webhooks/guard.js';
