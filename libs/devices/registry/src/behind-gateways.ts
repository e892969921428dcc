// Devices that have no connection of their own, and are known by what a decoder reads of them.
import type { JsonObject } from '#core/base';
import { columns, type Sql } from '#platform/postgres';
import { applyOperations } from './registry-changes.js';

export interface NamedDevice {
  readonly id: string;
  readonly generationId: string;
  readonly isDisabled: boolean;
  readonly gateway: string | null;
  /** This is the name that its firmware has in topics, if that is not its id. */
  readonly profileTopic: string | null;
  readonly tags: JsonObject;
}

/** Says how a command reaches a device behind a gateway. */
export interface CommandRoute {
  readonly topic: string;
  /** For Sparkplug, these are the types of its metrics. */
  readonly metricTypes?: Readonly<Record<string, number>> | undefined;
}

export interface Sighting {
  readonly deviceId: string;
  readonly atMs: number;
  /** It has none if the message was only a reading. */
  readonly isOnline?: boolean | undefined;
  readonly route?: CommandRoute | undefined;
}

export async function readNamedDevices(sql: Sql, ids: readonly string[]): Promise<Map<string, NamedDevice>> {
  const rows = await sql.rows<NamedDevice>(
    `SELECT id, generation_id AS "generationId", status = 'disabled' AS "isDisabled", behind AS gateway,
            topic_profile->>'topic' AS "profileTopic", tags
     FROM devices JOIN twins ON device_id = id WHERE id = ANY($1)`,
    [ids],
  );
  return new Map(rows.map((row) => [row.id, row]));
}

/** Registers as many of them as keep the gateway's devices within the limit. */
export function registerBehind(database: Sql, gateway: string, ids: readonly string[], limit: number): Promise<void> {
  return database.transaction(async (sql) => {
    await sql.rows(`SELECT pg_advisory_xact_lock(hashtext('tidegate gateway'), hashtext($1))`, [gateway]);
    const count = await sql.value<number>('SELECT count(*) FROM devices WHERE behind = $1', [gateway]);
    const admitted = ids.slice(0, Math.max(0, limit - count));
    if (admitted.length > 0)
      await applyOperations(
        sql,
        admitted.map((clientId) => ({ clientId, verb: 'create', input: { gateway } })),
      );
  });
}

/** No two may name one device. What is older than the hub knows, as in a replay, changes no state. */
export async function noteSightings(sql: Sql, sightings: readonly Sighting[]): Promise<void> {
  const values = columns(sightings, ({ deviceId, atMs, isOnline, route }) => [
    deviceId,
    new Date(atMs),
    isOnline,
    route && JSON.stringify(route),
  ]);
  const SEEN = 'unnest($1::text[], $2::timestamptz[], $3::boolean[], $4::json[]) seen (id, at, says_online, route)';
  await sql.rows(
    `INSERT INTO device_sessions AS old (device_id, connection, changed_at, requested_at, command_route)
     SELECT id, 0, NULL, at, route FROM ${SEEN}
     JOIN (SELECT id FROM devices WHERE id = ANY($1) ORDER BY id FOR KEY SHARE) kept USING (id) ORDER BY id
     ON CONFLICT (device_id) DO UPDATE SET requested_at = greatest(old.requested_at, excluded.requested_at),
       command_route = coalesce(excluded.command_route, old.command_route)`,
    values,
  );
  // A reading shows that a device is back, but says nothing of one that never tells its state.
  await sql.rows(
    `UPDATE device_sessions SET is_online = coalesce(says_online, true), changed_at = at
     FROM ${SEEN} JOIN devices USING (id)
     WHERE device_id = id AND behind IS NOT NULL AND (changed_at <= at) IS NOT FALSE
       AND CASE WHEN says_online IS NULL THEN NOT is_online ELSE is_online IS DISTINCT FROM says_online END`,
    values,
  );
  if (sightings.every(({ isOnline }) => isOnline !== false)) return;
  await sql.rows(
    `UPDATE device_sessions SET is_online = false, changed_at = at FROM ${SEEN} JOIN devices ON behind = seen.id
     WHERE device_id = devices.id AND NOT says_online AND is_online AND requested_at <= at`,
    values,
  );
}
