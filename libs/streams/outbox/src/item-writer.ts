import { groupBy } from '#core/base';
import type { EffectWriter } from '#streams/groups';
import type { Outbox } from './outbox.js';
import type { ItemEffect } from './sender.js';

const A_BATCH = { items: 100, length: 256 * 1024 };

/** Stores the effects of a sender's kind in the outbox. */
export const itemWriter = (kind: string, outbox: Outbox): EffectWriter<ItemEffect> => ({
  kind,
  async write(effects, { sql, groupId }) {
    for (const queue of groupBy(effects, ({ destination }) => destination).values()) {
      for (const { first, bodies } of batchesOf(queue)) {
        const payload = Buffer.from(`[${bodies.join()}]`);
        await outbox.add(sql, { ...first, groupId, origin: `${groupId}`, payload, items: bodies.length });
      }
    }
  },
});

function batchesOf(items: readonly ItemEffect[]) {
  const batches: { first: ItemEffect; bodies: string[]; length: number }[] = [];
  for (const item of items) {
    const last = batches.at(-1);
    const { body, contentType } = item;
    const hasRoom = last && last.bodies.length < A_BATCH.items && last.length + body.length <= A_BATCH.length;
    if (hasRoom && last.first.contentType === contentType) {
      last.bodies.push(body);
      last.length += body.length;
    } else batches.push({ first: item, bodies: [body], length: body.length });
  }
  return batches;
}
