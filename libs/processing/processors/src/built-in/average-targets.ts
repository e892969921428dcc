import type { TopicProfile } from '#core/api';
import { TidegateError } from '#core/base';
import type { Sql } from '#platform/postgres';
import type { AverageSettings } from './average.js';

/** What each firmware switches its first relay by. */
const RELAYS = {
  tasmota: (name: string) => `topic=cmnd/${name}/POWER, onCommand=ON and offCommand=OFF`,
  shelly: (name: string) => `topic=${name}/command/switch:0, onCommand=on and offCommand=off`,
};

/** Refuses a rule whose commands a device that it names would never hear. One that is not registered yet may come later. */
export async function assertTargetsListen(sql: Sql, { target, devices = [], topic }: AverageSettings): Promise<void> {
  if (topic !== undefined) return;
  const [deaf] = await sql.rows<{ id: string; profile: TopicProfile & { name: keyof typeof RELAYS } }>(
    `SELECT id, topic_profile AS profile FROM devices WHERE id = ANY($1) AND topic_profile->>'name' IS NOT NULL LIMIT 1`,
    [[target ?? devices].flat()],
  );
  if (!deaf) return;
  const { name, topic: ownName = deaf.id } = deaf.profile;
  throw new TidegateError(
    'processor.invalid',
    `The device "${deaf.id}" has the ${name} profile, so it hears a command only on a topic of its own, and the rule has no topic.`,
    `For its first relay, use the settings ${RELAYS[name](ownName)}.`,
  );
}
