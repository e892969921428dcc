import type { EffectWriter } from '#streams/groups';
import { groupBy } from '#core/base';
import type { Outbox } from './outbox.js';
import type { ItemEffect } from './sender.js';

/** Stores the effects of a sender's kind in the outbox. */
export const itemWriter = (kind: string, outbox: Outbox): EffectWriter<ItemEffect> => ({
  kind,
  async write(effects, { sql, groupId }) {
    for (const queue of groupBy(effects, ({ destination }) => destination).values()) {
      for (const { first, bodies } of runsOf(queue))
        await outbox.addItems(sql, { ...first, groupId, origin: `${groupId}` }, bodies);
    }
  },
});

/** The items of a run have one content type. */
function runsOf(items: readonly ItemEffect[]) {
  const runs: { first: ItemEffect; bodies: string[] }[] = [];
  for (const item of items) {
    const last = runs.at(-1);
    if (last?.first.contentType === item.contentType) last.bodies.push(item.body);
    else runs.push({ first: item, bodies: [item.body] });
  }
  return runs;
}
