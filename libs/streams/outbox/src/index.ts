export { expireOldestRequest, webhookRowIn, type WebhookRow } from './dead-letters.js';
export { WebhookGuard } from './guard.js';
export { retarget, WebhookSink, type WebhookRequests } from './outbox.js';
export { WebhookRelay } from './relay.js';
