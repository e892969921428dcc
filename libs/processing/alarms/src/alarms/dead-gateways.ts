// When a gateway dies, all devices behind it fall silent. Each gets its alarm, and one of those speaks for all.
import { getOrAdd } from '#core/base';
import type { Sql } from '#platform/postgres';

export interface Attribution {
  readonly gateway: string | null;
  /** Another alarm speaks for the gateway. */
  readonly isSpokenFor: boolean;
  /** This is when the gateway was first seen to work again. */
  readonly gatewayBackAt: Date | null;
}

export interface SilentAlarm extends Attribution {
  readonly id: number;
  readonly groupId: number;
  readonly rule: string;
  readonly silentSeconds: number;
  readonly announcedAt: Date | null;
}

interface Row {
  readonly id: number;
  readonly gateway: string;
  readonly lastHeardAt: Date | null;
  readonly speaker: number | null;
}

export const OWN_AFFAIR: Attribution = { gateway: null, isSpokenFor: false, gatewayBackAt: null };

export const deadGatewayMessage = (gateway: string): string =>
  `Nothing comes from any device behind the gateway "${gateway}".`;

/** Takes active alarms of silence. Those that are a device's own affair are left out. */
export async function attributeToGateways(
  sql: Sql,
  alarms: readonly SilentAlarm[],
  nowMs: number,
): Promise<Map<number, Attribution>> {
  const found = new Map<number, Attribution>();
  if (alarms.length === 0) return found;
  // An alarm that was announced before the gateway was last heard spoke of an earlier outage.
  const rows = await sql.rows<Row>(
    `WITH silent AS (
       SELECT alarms.id, group_id, rule, coalesce(behind, devices.id) AS gateway
       FROM alarms JOIN devices ON devices.id = subject WHERE alarms.id = ANY($1)
     ), gateways AS (
       SELECT behind AS gateway, max(requested_at) AS "lastHeardAt"
       FROM devices LEFT JOIN device_sessions ON device_id = id WHERE behind IN (SELECT gateway FROM silent)
       GROUP BY 1 HAVING count(*) > 1
     ), speakers AS (
       SELECT group_id, rule, gateway, min(id) AS speaker FROM alarms JOIN gateways USING (gateway)
       WHERE cleared_at IS NULL AND announced_at > coalesce("lastHeardAt", '-infinity') GROUP BY 1, 2, 3
     )
     SELECT id, gateway, "lastHeardAt", speaker
     FROM silent JOIN gateways USING (gateway) LEFT JOIN speakers USING (group_id, rule, gateway)`,
    [alarms.map(({ id }) => id)],
  );
  const byId = new Map(rows.map((row) => [row.id, row]));
  const newSpeakers = new Map<string, number>();
  for (const alarm of alarms) {
    const { id, groupId, rule, announcedAt, isSpokenFor } = alarm;
    const row = byId.get(id);
    if (!row) continue;
    const { gateway, lastHeardAt } = row;
    const limitMs = 1000 * alarm.silentSeconds;
    // A gateway that works has passed on something within half the limit, unless all its devices report too seldom.
    if (nowMs - (lastHeardAt?.getTime() ?? -Infinity) >= limitMs / 2) {
      const speaker = announcedAt
        ? id
        : (row.speaker ?? getOrAdd(newSpeakers, JSON.stringify([groupId, rule, gateway]), () => id));
      found.set(id, { gateway, isSpokenFor: speaker !== id, gatewayBackAt: null });
    } else if (alarm.gateway !== null) {
      // The gateway is back, and the device gets as long as its limit to be heard.
      const gatewayBackAt = alarm.gatewayBackAt ?? new Date(nowMs);
      if (nowMs < gatewayBackAt.getTime() + limitMs) found.set(id, { gateway, isSpokenFor, gatewayBackAt });
    }
  }
  return found;
}
