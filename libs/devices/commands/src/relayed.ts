// The commands of devices behind gateways, which no connection comes to take.
import { IS_GATEWAY_ALIVE, type CommandRoute } from '#devices/registry';
import type { Sql } from '#platform/postgres';
import { lockDevices, settle } from './pending.js';

const AT_ONCE = 500;

export interface RelayedCommand {
  readonly id: number;
  readonly deviceId: string;
  readonly body: Buffer;
  readonly topic: string | null;
  readonly route: CommandRoute | null;
}

const WAITING = `
  SELECT commands.id, commands.device_id AS "deviceId", body, topic, command_route AS route
  FROM devices JOIN commands ON commands.device_id = devices.id LEFT JOIN device_sessions USING (device_id)
  WHERE behind IS NOT NULL AND ($1::text[] IS NULL OR devices.id = ANY($1)) AND (${IS_GATEWAY_ALIVE}) IS NOT TRUE
    AND settled_at IS NULL AND expires_at > now()
  ORDER BY commands.id LIMIT ${AT_ONCE}`;

/**
 * Hands the oldest to `pass`, in the transaction that settles them. That gives why it could not pass one on, by its id.
 * Null stands for all devices. Returns true if more are waiting.
 */
export async function relayCommands(
  database: Sql,
  deviceIds: readonly string[] | null,
  pass: (sql: Sql, commands: readonly RelayedCommand[]) => Promise<ReadonlyMap<number, string>>,
): Promise<boolean> {
  const found = await database.rows<RelayedCommand>(WAITING, [deviceIds]);
  if (found.length === 0) return false;
  await database.transaction(async (sql) => {
    const ids = [...new Set(found.map(({ deviceId }) => deviceId))];
    await lockDevices(sql, ids);
    const commands = await sql.rows<RelayedCommand>(WAITING, [ids]);
    const faults = await pass(sql, commands);
    await settle(
      sql,
      commands.map(({ id }) => ({
        id,
        state: faults.has(id) ? 'undeliverable' : 'unconfirmed',
        reason: faults.get(id) ?? 'It was published for the gateway, which does not say whether the device has it.',
      })),
    );
  });
  return found.length === AT_ONCE;
}
