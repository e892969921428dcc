import type { TopicProfile } from '#core/api';
import type { JsonObject } from '#core/base';
import { IS_GATEWAY_ALIVE } from '#devices/registry';
import type { Sql } from '#platform/postgres';

/** This is a device whose relay is to be switched, as it is now. */
export interface Plug {
  readonly id: string;
  readonly profile: TopicProfile | null;
  readonly reported: JsonObject;
  /** Numbers its live connection, if it has one. */
  readonly connection: number | null;
}

/** Gives those that are registered, and the database's time. */
export type ReadPlugs = (ids: readonly string[]) => Promise<{ plugs: readonly Plug[]; nowMs: number }>;

export const plugReader =
  (sql: Sql): ReadPlugs =>
  (ids) =>
    sql.row(
      `SELECT coalesce(json_agg(plug), '[]') AS plugs, floor(extract(epoch FROM clock_timestamp()) * 1000)::float8 AS "nowMs"
       FROM (SELECT devices.id, topic_profile AS profile, reported, CASE WHEN ${IS_GATEWAY_ALIVE} THEN connection END AS connection
             FROM devices JOIN twins ON twins.device_id = devices.id
               LEFT JOIN device_sessions ON device_sessions.device_id = devices.id
             WHERE devices.id = ANY($1)) plug`,
      [ids],
    );
