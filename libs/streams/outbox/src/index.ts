export { itemIn } from './dead-letters.js';
export { HUB_ORIGIN } from './expiry.js';
export { discardNotices, noticeQueueOf, resendNotices, retryNotices } from './notices.js';
export { Outbox, retarget, unlockOutbox } from './outbox.js';
export { OutboxExpiryModule, OutboxModule, WebhooksModule } from './outbox.module.js';
export { PartlyTaken, Refusal, type Delivery, type ItemEffect, type Plan, type Sender } from './sender.js';
export { StreamSender } from './stream-sender.js';
export { WebhookGuard } from './webhooks/guard.js';
export { blamesItems, post } from './webhooks/post.js';
