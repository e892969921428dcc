import type { Twin } from '#core/api';
import type { Sql } from '#platform/postgres';
import { NEVER } from '../identity.js';
import { IS_CONNECTED, LAST_ACTIVITY } from '../sessions.js';

const iso = (time: string) => `to_char(${time} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

export const PENDING_COMMANDS = `(SELECT count(*) FROM commands
  WHERE commands.device_id = devices.id AND settled_at IS NULL AND expires_at > now())`;

export const TWIN_TABLES = `devices JOIN twins ON twins.device_id = devices.id
  LEFT JOIN device_sessions ON device_sessions.device_id = devices.id`;

/** Each member as SQL over `TWIN_TABLES`. Queries filter on the same expressions that they show. */
export const TWIN_MEMBERS: Record<keyof Twin, string> = {
  deviceId: `coalesce(parent_id, devices.id)`,
  moduleId: `nullif(split_part(devices.id, '/', 2), '')`,
  etag: `encode(int8send(twins.etag), 'base64')`,
  deviceEtag: `encode(convert_to(right(generation_id, 6) || devices.version, 'UTF8'), 'base64')`,
  version: 'twins.version',
  status: 'status',
  statusReason: 'status_reason',
  statusUpdateTime: iso('status_updated_at'),
  connectionState: `CASE WHEN ${IS_CONNECTED} THEN 'Connected' ELSE 'Disconnected' END`,
  lastActivityTime: `coalesce(${iso(LAST_ACTIVITY)}, '${NEVER}')`,
  cloudToDeviceMessageCount: PENDING_COMMANDS,
  authenticationType: 'authentication',
  x509Thumbprint: `jsonb_build_object('primaryThumbprint', primary_thumbprint, 'secondaryThumbprint', secondary_thumbprint)`,
  modelId: `coalesce(model_id, '')`,
  capabilities: `jsonb_build_object('iotEdge', false)`,
  tags: 'tags',
  properties: `jsonb_build_object('desired', desired, 'reported', reported)`,
};

export const TWIN_COLUMNS = Object.entries(TWIN_MEMBERS)
  .map(([name, value]) => `${value} AS "${name}"`)
  .join();

export const toTwin = (row: Twin): Twin => ({ ...row, moduleId: row.moduleId ?? undefined });

/** Gives the twins that exist, by client id. */
export async function readTwins(sql: Sql, clientIds: readonly string[]): Promise<Map<string, Twin>> {
  if (clientIds.length === 0) return new Map();
  const rows = await sql.rows<Twin & { id: string }>(
    `SELECT devices.id, ${TWIN_COLUMNS} FROM ${TWIN_TABLES} WHERE devices.id = ANY($1)`,
    [clientIds],
  );
  return new Map(rows.map(({ id, ...twin }) => [id, toTwin(twin)]));
}
