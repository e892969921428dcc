// When a gateway dies, all devices behind it fall silent. Each gets its alarm, and one of those speaks for all.
import { getOrAdd } from '#core/base';
import type { Sql } from '#platform/postgres';

export interface SilentAlarm {
  readonly id: number;
  readonly groupId: number;
  readonly rule: string;
  readonly subject: string;
  readonly beganAt: Date;
  readonly raisedAt: Date;
}

export interface Attribution {
  readonly gateway: string;
  readonly message: string;
  /** This is the alarm that speaks for it, unless it does so itself. */
  readonly follows: number | null;
  /** This is when to look whether it is silent on its own account. */
  readonly lookAgainMs: number;
}

interface Row {
  readonly id: number;
  readonly gateway: string;
  readonly devices: number;
  readonly lastHeardAt: Date | null;
  readonly speaker: number | null;
  readonly speakerClearedAt: Date | null;
  readonly follows: number | null;
}

const LEAST_LOOK_MS = 5000;

/** Takes active alarms of silence of which nobody has been told. Those that are a device's own affair are left out. */
export async function attributeToGateways(
  sql: Sql,
  alarms: readonly SilentAlarm[],
  nowMs: number,
): Promise<Map<number, Attribution>> {
  const found = new Map<number, Attribution>();
  if (alarms.length === 0) return found;
  const rows = await sql.rows<Row>(
    `WITH silent AS (
       SELECT alarms.id, group_id, rule, follows, coalesce(behind, devices.id) AS gateway
       FROM alarms JOIN devices ON devices.id = subject WHERE alarms.id = ANY($1)
     ), gateways AS (
       SELECT behind AS gateway, count(*) AS devices, max(requested_at) AS "lastHeardAt"
       FROM devices LEFT JOIN device_sessions ON device_id = id WHERE behind IN (SELECT gateway FROM silent)
       GROUP BY 1 HAVING count(*) > 1
     ), speakers AS (
       SELECT group_id, rule, gateway, min(id) AS speaker FROM alarms
       WHERE cleared_at IS NULL AND is_announced AND gateway IN (SELECT gateway FROM gateways) GROUP BY 1, 2, 3
     )
     SELECT id, gateway, devices, "lastHeardAt", speaker, follows,
            (SELECT cleared_at FROM alarms WHERE id = silent.follows) AS "speakerClearedAt"
     FROM silent JOIN gateways USING (gateway) LEFT JOIN speakers USING (group_id, rule, gateway)`,
    [alarms.map(({ id }) => id)],
  );
  const byId = new Map(rows.map((row) => [row.id, row]));
  const newSpeakers = new Map<string, number>();
  for (const { id, groupId, rule, beganAt, raisedAt } of alarms) {
    const row = byId.get(id);
    if (!row) continue;
    const { gateway, devices, lastHeardAt, speakerClearedAt } = row;
    const limitMs = raisedAt.getTime() - beganAt.getTime();
    const message = `Nothing comes from any of the ${devices} devices behind the gateway "${gateway}".`;
    // A gateway that works has passed on something within half the limit, unless all its devices report too seldom.
    if (nowMs - (lastHeardAt?.getTime() ?? -Infinity) >= limitMs / 2) {
      const speaker = row.speaker ?? getOrAdd(newSpeakers, JSON.stringify([groupId, rule, gateway]), () => id);
      found.set(id, {
        gateway,
        message,
        follows: speaker === id ? null : speaker,
        lookAgainMs: nowMs + Math.max(LEAST_LOOK_MS, limitMs),
      });
    } else if (row.follows !== null) {
      // The gateway is back, and the device gets as long as its limit to be heard.
      const lookAgainMs = (speakerClearedAt?.getTime() ?? -Infinity) + limitMs;
      if (lookAgainMs > nowMs) found.set(id, { gateway, message, follows: row.follows, lookAgainMs });
    }
  }
  return found;
}
