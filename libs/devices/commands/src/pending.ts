import type { Sql } from '#platform/postgres';
import type { Device, Pending, Settlement } from './queue-rules.js';

/** Carries the id of a device that has a new command. */
export const COMMANDS_CHANNEL = 'commands';

export const epochMs = (time: string): string => `(extract(epoch FROM ${time}) * 1000)::float8`;

/**
 * Whoever changes a queue locks its device first, so commands are numbered in the order of their commits.
 * Returns the devices that exist, and the database's time.
 */
export async function lockDevices(sql: Sql, ids: readonly string[]) {
  const { devices, nowMs } = await sql.row<{ devices: (Device & { id: string })[] | null; nowMs: number }>(
    `SELECT json_agg(locked) AS devices, ${epochMs('clock_timestamp()')} AS "nowMs"
     FROM (SELECT id, generation_id AS "generationId", topic_profile AS "topicProfile" FROM devices
           WHERE id = ANY($1) AND parent_id IS NULL ORDER BY id FOR NO KEY UPDATE) locked`,
    [ids],
  );
  return { devices: new Map(devices?.map((device) => [device.id, device])), nowMs };
}

export function pendingOf(sql: Sql, deviceIds: readonly string[]): Promise<Pending[]> {
  return sql.rows<Pending>(
    `SELECT id, device_id AS "deviceId", key, deliveries, connection,
            ${epochMs('locked_until')} AS "lockedUntilMs", ${epochMs('expires_at')} AS "expiresAtMs"
     FROM commands WHERE device_id = ANY($1) AND settled_at IS NULL ORDER BY id`,
    [deviceIds],
  );
}

export async function settle(sql: Sql, settlements: readonly Settlement[]): Promise<void> {
  if (settlements.length === 0) return;
  await sql.rows(
    `UPDATE commands SET state = new.state, reason = new.reason, settled_at = now()
     FROM json_to_recordset($1) AS new (id bigint, state text, reason text)
     WHERE commands.id = new.id AND settled_at IS NULL`,
    [JSON.stringify(settlements)],
  );
}

/** Empties every device's queue, and returns how many were pending. */
export async function purgeAllPending(sql: Sql, reason: string): Promise<number> {
  const purged = await sql.rows(
    `UPDATE commands SET state = 'purged', reason = $1, settled_at = now() WHERE settled_at IS NULL RETURNING id`,
    [reason],
  );
  return purged.length;
}
