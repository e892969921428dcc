// A channel's notices that never get through are set aside, as a group's items become dead letters.
import { plainText } from '#core/base';
import type { Sql } from '#platform/postgres';
import { OUTBOX_CHANNEL } from './sender.js';

/** Names the queue of a channel's notices. Its sender looks the target up for each try. */
export const noticeQueueOf = (channel: string) =>
  ({ kind: 'channel', origin: 'alarms', destination: channel, target: null, channel }) as const;

const SET_ASIDE = 'INSERT INTO undelivered_notices (channel, payload, items, reason)';

export async function setBatchesAside(sql: Sql, ids: readonly number[], reason: string): Promise<void> {
  await sql.rows(
    `WITH gone AS (DELETE FROM outbox WHERE id = ANY ($1) RETURNING *)
     ${SET_ASIDE} SELECT channel, payload, items, $2 FROM gone ORDER BY id`,
    [ids, plainText(reason, 500)],
  );
}

/** Copies some items of a batch. */
export async function setItemsAside(sql: Sql, channel: string, payload: Buffer, items: number, reason: string) {
  await sql.rows(`${SET_ASIDE} VALUES ($1, $2, $3, $4)`, [channel, payload, items, plainText(reason, 500)]);
}

/** Returns how many notices have expired. The reason ends in the last problem of their queue. */
export function expireNotices(sql: Sql, days: number, reason: string): Promise<number> {
  return sql.value(
    `WITH gone AS (
       DELETE FROM outbox WHERE channel IS NOT NULL AND kept_since < now() - make_interval(days => $1) RETURNING *
     ), kept AS (
       ${SET_ASIDE} SELECT channel, payload, items, concat_ws(' ', $2::text, max(problem) OVER (PARTITION BY channel))
       FROM gone ORDER BY id)
     SELECT coalesce(sum(items), 0) FROM gone`,
    [days, reason],
  );
}

/** Queues what was set aside, behind what waits. Returns how many notices that is. */
export async function resendNotices(sql: Sql, channel: string): Promise<number> {
  const { kind, origin } = noticeQueueOf(channel);
  await sql.notify(OUTBOX_CHANNEL);
  return sql.value(
    `WITH gone AS (DELETE FROM undelivered_notices WHERE channel = $1 RETURNING *), queued AS (
       INSERT INTO outbox (kind, origin, destination, channel, target, payload, items)
       SELECT $2, $3, channel, channel, 'null', payload, items FROM gone ORDER BY id)
     SELECT coalesce(sum(items), 0) FROM gone`,
    [channel, kind, origin],
  );
}

export function discardNotices(sql: Sql, channel: string): Promise<number> {
  return sql.value(
    'WITH gone AS (DELETE FROM undelivered_notices WHERE channel = $1 RETURNING items) SELECT coalesce(sum(items), 0) FROM gone',
    [channel],
  );
}

/** Ends the wait after a failed try, since the channel has changed. */
export async function retryNotices(sql: Sql, channel: string): Promise<void> {
  await sql.rows(
    'UPDATE outbox SET next_try_at = DEFAULT, tries = 0, refusals = 0 WHERE channel = $1 AND problem IS NOT NULL',
    [channel],
  );
  await sql.notify(OUTBOX_CHANNEL);
}
