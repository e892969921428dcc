import type { ItemEffect } from '#streams/outbox';
import type { Output } from './output.js';
import { cloudEventsIn, JSON_TYPE, jsonOf } from './row-values.js';

const BATCH_TYPE = 'application/cloudevents-batch+json';

/** Rows are posted as JSON arrays. */
export const webhook: Output<'webhook'> = {
  effect: 'webhook',
  targetOf: (output) => output.webhook,

  async bind(output, { guard }) {
    await guard.assertReachable(output.webhook.url);
    return output;
  },

  writerOf(results, output, { alias, maxMessageBytes, to }) {
    const cloudEventAt = cloudEventsIn(results);
    return (row) => {
      const json = jsonOf(results, row, maxMessageBytes);
      const contentType = cloudEventAt(row, json) ? BATCH_TYPE : JSON_TYPE;
      const item: ItemEffect = {
        kind: 'webhook',
        destination: alias,
        target: output.webhook,
        contentType,
        body: json.toText(),
      };
      to.addEffect(item, results, row);
    };
  },
};
