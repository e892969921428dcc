// The statements by which a relay works through the outbox.
import { plainText } from '#core/base';
import type { Sql } from '#platform/postgres';
import { itemsAsDeadLetters } from './dead-letters.js';
import type { Sent } from './next-step.js';
import { setItemsAside } from './notices.js';
import type { Delivery } from './sender.js';

/** The oldest batch of a queue as it is sent next: whole, or its first items once it has been split. */
export interface Head extends Omit<Delivery, 'payloads'>, Sent {
  readonly id: number;
  readonly tries: number;
  /** It is null unless the items are notices. */
  readonly channel: string | null;
}

/** A try takes no further batch once it has either. */
export type Bounds = Readonly<Record<'batches' | 'bytes', number>>;

/** Walks the index from one queue to the next, since a destination that is down may have many batches waiting. */
const HEADS = `
  WITH RECURSIVE head AS (
    (SELECT origin, destination, id FROM outbox WHERE kind = $1 ORDER BY 1, 2, 3 LIMIT 1)
    UNION ALL
    SELECT next.* FROM head, LATERAL (
      SELECT origin, destination, id FROM outbox
      WHERE kind = $1 AND (origin, destination) > (head.origin, head.destination) ORDER BY 1, 2, 3 LIMIT 1) next)
  SELECT id FROM head`;

/** The request's id changes with the items that are sent, so a relay that is late changes nothing. */
const UNCHANGED = 'id = $1 AND request_id = $2';
const AS_NEW_REQUEST = 'request_id = DEFAULT, tries = 0, refusals = 0, problem = NULL, next_try_at = DEFAULT';

/** The type `json` keeps each item's text as it is. */
const payloadOfItems = (condition: string) =>
  `(SELECT convert_to('[' || string_agg(value::text, ',' ORDER BY ordinality) || ']', 'UTF8')
    FROM json_array_elements(convert_from(payload, 'UTF8')::json) WITH ORDINALITY WHERE ordinality ${condition})`;

/** The lock on a head covers the batches behind it. One that has had no try is only reserved, for whoever knows it. */
export function lockDueHeads(
  sql: Sql,
  kind: string,
  lockMs: number,
  limit: number,
  { busy, known }: Record<'busy' | 'known', number[]>,
): Promise<Head[]> {
  return sql.rows<Head>(
    `UPDATE outbox SET tries = tries + 1, next_try_at = now() + $2 * interval '1 ms' WHERE id = ANY (ARRAY(
       SELECT id FROM outbox WHERE id = ANY (ARRAY(${HEADS})) AND id <> ALL ($4)
         AND (next_try_at <= now() OR (tries = 0 AND id = ANY ($5)))
       ORDER BY next_try_at, id LIMIT $3 FOR UPDATE SKIP LOCKED))
     RETURNING id, kind, origin, destination, target, content_type AS "contentType", request_id AS "requestId",
               channel, tries, refusals, least(items, part_items) AS items, part_items IS NOT NULL AS "isPart"`,
    [kind, lockMs, limit, busy, known],
  );
}

/** Tells whether any of the batches was reserved. */
export async function endReservations(sql: Sql, ids: number[]): Promise<boolean> {
  const statement =
    'UPDATE outbox SET next_try_at = DEFAULT WHERE id = ANY ($1) AND tries = 0 AND next_try_at > now() RETURNING id';
  return (await sql.rows(statement, [ids])).length > 0;
}

/** The head and those behind it, or none if the head has changed. The payload of a whole batch in `known` is left out. */
export function readBatches(sql: Sql, head: Head, most: Bounds, known: number[]) {
  return sql.rows<{ id: number; payload: Buffer | null }>(
    `SELECT id, CASE WHEN $8 THEN ${payloadOfItems('<= part_items')}
                     WHEN id <> ALL ($7) THEN payload END AS payload
     FROM (SELECT id, payload, part_items, sum(length(payload)) OVER (ORDER BY id) - length(payload) AS bytes_before
           FROM outbox WHERE (kind, origin, destination) = ($3, $4, $5) AND id >= $1 ORDER BY id LIMIT $6) oldest
     WHERE bytes_before < $9 AND EXISTS (SELECT FROM outbox WHERE ${UNCHANGED}) ORDER BY id`,
    [head.id, head.requestId, head.kind, head.origin, head.destination, most.batches, known, head.isPart, most.bytes],
  );
}

/** After a part has gone through, the next is twice as large. */
export async function removeSent(sql: Sql, head: Head, ids: number[]): Promise<void> {
  if (head.isPart) await removeItems(sql, head, 2 * head.items);
  else await sql.rows('DELETE FROM outbox WHERE id = ANY ($1)', [ids]);
}

export function giveUp(database: Sql, head: Head, cause: string): Promise<void> {
  const { id, requestId, kind, destination, channel, items } = head;
  return database.transaction(async (sql) => {
    const statement = `SELECT ${payloadOfItems('<= $3')} AS payload FROM outbox WHERE ${UNCHANGED} FOR UPDATE`;
    const [own] = await sql.rows<{ payload: Buffer }>(statement, [id, requestId, items]);
    if (!own) return;
    if (channel) await setItemsAside(sql, channel, own.payload, items, cause);
    else await itemsAsDeadLetters(sql, id, items, `The ${kind} "${destination}" refused it. ${cause}`);
    await removeItems(sql, head, 1);
  });
}

/** The next try takes only so many of the head's items. */
export async function split(sql: Sql, { id, requestId }: Head, items: number): Promise<void> {
  await sql.rows(`UPDATE outbox SET part_items = $3, ${AS_NEW_REQUEST} WHERE ${UNCHANGED}`, [id, requestId, items]);
}

export async function postpone(sql: Sql, head: Head, waitMs: number, problem: string, refusals: number): Promise<void> {
  await sql.rows(
    `UPDATE outbox SET problem = $3, refusals = $4, next_try_at = now() + $5 * interval '1 ms' WHERE ${UNCHANGED}`,
    [head.id, head.requestId, plainText(problem, 500), refusals, waitMs],
  );
}

/** Lets the head wait, though no try has failed. */
export async function putOff(sql: Sql, { id, requestId }: Head, waitMs: number): Promise<void> {
  const statement = `UPDATE outbox SET tries = 1, next_try_at = now() + $3 * interval '1 ms' WHERE ${UNCHANGED}`;
  await sql.rows(statement, [id, requestId, waitMs]);
}

async function removeItems(sql: Sql, { id, requestId, items }: Head, nextPartItems: number): Promise<void> {
  await sql.rows(
    `WITH finished AS (DELETE FROM outbox WHERE ${UNCHANGED} AND items = $3)
     UPDATE outbox SET payload = ${payloadOfItems('> $3')}, items = items - $3, part_items = $4, ${AS_NEW_REQUEST}
     WHERE ${UNCHANGED} AND items > $3`,
    [id, requestId, items, nextPartItems],
  );
}
