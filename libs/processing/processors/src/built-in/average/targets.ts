import type { TopicProfile } from '#core/api';
import { TidegateError } from '#core/base';
import { topicFault } from '#devices/registry';
import type { Sql } from '#platform/postgres';
import type { AverageSettings } from './settings.js';

/** What each firmware switches its first relay by. */
const RELAYS = {
  tasmota: (name: string) => `topic=cmnd/${name}/POWER, onCommand=ON and offCommand=OFF`,
  shelly: (name: string) => `topic=${name}/command/switch:0, onCommand=on and offCommand=off`,
};

const IDS_NAMED = 5;

/** Names the sensors and the target that are not registered. */
export async function missingDevices(sql: Sql, { target, devices = [] }: AverageSettings): Promise<string[]> {
  const known = await sql.rows<{ id: string }>('SELECT id FROM devices WHERE id = ANY($1)', [[...devices, target]]);
  const ids = new Set(known.map(({ id }) => id));
  const sensors = devices.filter((id) => !ids.has(id));
  const warnings = sensors.slice(0, IDS_NAMED).map((id) => `Its sensor "${id}" is not a registered device.`);
  if (sensors.length > IDS_NAMED) warnings.push(`In all, ${sensors.length} of its sensors are not registered.`);
  if (target !== undefined && !ids.has(target)) warnings.push(`Its target "${target}" is not a registered device.`);
  return warnings;
}

/** Refuses a rule whose commands a device that it names would never hear. One that is not registered yet may come later. */
export async function assertTargetsListen(sql: Sql, { target, devices = [], topic }: AverageSettings): Promise<void> {
  const targets = await sql.rows<{ id: string; profile: TopicProfile }>(
    'SELECT id, topic_profile AS profile FROM devices WHERE id = ANY($1) AND topic_profile IS NOT NULL ORDER BY id',
    [[target ?? devices].flat()],
  );
  for (const { id, profile } of targets) {
    const fault = topicFault(id, profile, topic?.replaceAll('{deviceId}', () => id) ?? null);
    const settings =
      (profile.name === 'tasmota' || profile.name === 'shelly') && RELAYS[profile.name](profile.topic ?? id);
    const remedy = settings ? `For its first relay, use the settings ${settings}.` : undefined;
    if (fault) throw new TidegateError('processor.invalid', fault, remedy, { member: 'settings.topic' });
  }
}
