import type { Sql } from '#platform/postgres';
import { HEARD_STREAMS } from '../delivery/fanout.js';

const PLACES = { mqtt_sessions: 'positions', mqtt_shares: 'positions', mqtt_subscriptions: 'starts' };

/** A place beyond the end of a restored log would pass over the messages that are published next. */
export async function fitSessions(sql: Sql, ends: ReadonlyMap<string, readonly number[]>): Promise<void> {
  for (const [table, column] of Object.entries(PLACES)) {
    await sql.rows(
      `UPDATE ${table} SET ${column} = ARRAY(
         SELECT least(place, log_end) FROM unnest(${column}, $1::bigint[]) slot (place, log_end) WHERE place IS NOT NULL)`,
      [HEARD_STREAMS.flatMap((stream) => ends.get(stream) ?? [])],
    );
  }
  // A client has since used the packet ids of its unreleased publishes for other messages.
  await sql.rows(
    `UPDATE mqtt_sessions SET will = NULL, will_at = NULL, progress = (progress::jsonb || '{"unreleased": []}')::json`,
  );
}
