// An item that never gets through is a dead letter of its group, and a replay sends it again.
import { must } from '#core/base';
import { encodeHeaders, propertiesOf } from '#core/events';
import type { Sql } from '#platform/postgres';
import { saveUnlogged } from '#streams/groups';
import type { Replay } from '#streams/leases';
import type { ItemEffect } from './sender.js';

/** `KIND/DESTINATION` marks an item among a job's dead letters, whose other parts begin with a number or a slash. */
const ITEM_PART = /^([a-z]+)\/(.*)$/s;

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
