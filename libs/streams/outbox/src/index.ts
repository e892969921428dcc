export { expireOldestRequest, webhookRowIn, type WebhookRow } from './dead-letters.js';
export { retarget, WebhookSink, type WebhookRequests } from './outbox.js';
export { WebhookRelay } from './relay.js';
export { OUTBOX_CHANNEL, OutboxRelay, type OutboxRow } from './stream-sender.js';
export { WebhookGuard } from './webhooks/guard.js';
