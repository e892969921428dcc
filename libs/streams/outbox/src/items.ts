// Items are JSON values that a group sends out of the hub. One that never gets through is a dead letter of that group.
import { groupBy, must } from '#core/base';
import { encodeHeaders, propertiesOf } from '#core/events';
import type { Sql } from '#platform/postgres';
import { saveUnlogged, type EffectWriter } from '#streams/groups';
import type { Effect, Replay } from '#streams/leases';
import type { Outbox } from './outbox.js';

const A_BATCH = { items: 100, length: 256 * 1024 };
/** `KIND/DESTINATION` marks an item among a job's dead letters, whose other parts begin with a number or a slash. */
const ITEM_PART = /^([a-z]+)\/(.*)$/s;

export interface ItemEffect extends Effect {
  readonly destination: string;
  readonly target: unknown;
  /** That of a batch of such items. */
  readonly contentType: string;
  readonly body: string;
}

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

/** Copies a batch's first items. */
export async function itemsAsDeadLetters(sql: Sql, batchId: number, count: number, reason: string): Promise<void> {
  const items = await sql.rows<{ groupId: number; contentType: string; part: string; arrivedAt: Date; body: Buffer }>(
    `SELECT group_id AS "groupId", content_type AS "contentType", kind || '/' || destination AS part,
            kept_since AS "arrivedAt", convert_to(value::text, 'UTF8') AS body
     FROM outbox, json_array_elements(convert_from(payload, 'UTF8')::json) WITH ORDINALITY
     WHERE id = $1 AND ordinality <= $2 ORDER BY ordinality`,
    [batchId, count],
  );
  const { groupId, contentType, part, arrivedAt } = must(items[0], 'the caller has locked a batch with items');
  const shared = { key: null, headers: encodeHeaders([['content-type', contentType]]), reason, parts: [part] };
  await saveUnlogged(
    sql,
    { id: groupId },
    items.map(({ body }) => ({ ...shared, arrivedAt, body })),
  );
}

/** The item in a dead letter, if it holds one. */
export function itemIn({ record, parts }: Replay): Omit<ItemEffect, 'target'> | undefined {
  const [, kind, destination] = ITEM_PART.exec(parts?.[0] ?? '') ?? [];
  if (kind === undefined || destination === undefined) return undefined;
  const contentType = must(propertiesOf(record).systemProperties['content-type'], 'an item is kept with its type');
  return { kind, destination, contentType, body: record.body.toString() };
}
