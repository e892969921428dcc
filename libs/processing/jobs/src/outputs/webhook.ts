import { STRUCTURED_TYPE } from '#core/events';
import type { ItemEffect } from '#streams/outbox';
import type { Output } from './output.js';
import { jsonOf } from './row-values.js';

const BATCH_TYPE = 'application/cloudevents-batch+json';

/** Rows are posted as JSON arrays. */
export const webhook: Output<'webhook'> = {
  effect: 'webhook',
  targetOf: (output) => output.webhook,

  async bind(output, { guard }) {
    await guard.assertReachable(output.webhook.url);
    return output;
  },

  effectOf(record, output, { alias, maxMessageBytes }): ItemEffect {
    const row = jsonOf(record, maxMessageBytes);
    const contentType = row.contentType === STRUCTURED_TYPE ? BATCH_TYPE : row.contentType;
    return { kind: 'webhook', destination: alias, target: output.webhook, contentType, body: row.json };
  },
};
