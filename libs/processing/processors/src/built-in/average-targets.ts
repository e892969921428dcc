import type { TopicProfile } from '#core/api';
import { TidegateError } from '#core/base';
import { topicFault } from '#devices/registry';
import type { Sql } from '#platform/postgres';
import type { AverageSettings } from './average.js';

/** What each firmware switches its first relay by. */
const RELAYS = {
  tasmota: (name: string) => `topic=cmnd/${name}/POWER, onCommand=ON and offCommand=OFF`,
  shelly: (name: string) => `topic=${name}/command/switch:0, onCommand=on and offCommand=off`,
};

/** Refuses a rule whose commands a device that it names would never hear. One that is not registered yet may come later. */
export async function assertTargetsListen(sql: Sql, { target, devices = [], topic }: AverageSettings): Promise<void> {
  const targets = await sql.rows<{ id: string; profile: TopicProfile }>(
    'SELECT id, topic_profile AS profile FROM devices WHERE id = ANY($1) AND topic_profile IS NOT NULL ORDER BY id',
    [[target ?? devices].flat()],
  );
  for (const { id, profile } of targets) {
    const fault = topicFault(id, profile, topic?.replaceAll('{deviceId}', () => id) ?? null);
    const remedy =
      profile.name && `For its first relay, use the settings ${RELAYS[profile.name](profile.topic ?? id)}.`;
    if (fault) throw new TidegateError('processor.invalid', fault, remedy, { member: 'settings.topic' });
  }
}
