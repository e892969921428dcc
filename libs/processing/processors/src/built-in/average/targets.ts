import type { TopicProfile } from '#core/api';
import { TidegateError } from '#core/base';
import { dialectOf } from '#core/device-model';
import { topicFault } from '#devices/registry';
import type { Sql } from '#platform/postgres';
import type { AverageSettings } from './settings.js';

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
export async function assertTargetsListen(
  sql: Sql,
  { target, devices = [], topic, relay }: AverageSettings,
): Promise<void> {
  const targets = await sql.rows<{ id: string; profile: TopicProfile | null }>(
    'SELECT id, topic_profile AS profile FROM devices WHERE id = ANY($1) ORDER BY id',
    [[target ?? devices].flat()],
  );
  for (const { id, profile } of targets) {
    const hasRelays = dialectOf(id, profile) !== undefined;
    if (relay && !hasRelays)
      throw new TidegateError(
        'processor.invalid',
        `The device "${id}" has neither the profile tasmota nor shelly, so the rule cannot switch its relay.`,
        'Give it that profile, or send it commands of your own.',
        { member: 'settings.relay' },
      );
    const fault = !relay && topicFault(id, profile, topic?.replaceAll('{deviceId}', () => id) ?? null);
    const remedy = hasRelays
      ? 'To switch its first relay, use the setting relay=1 in place of a topic and commands.'
      : undefined;
    if (fault) throw new TidegateError('processor.invalid', fault, remedy, { member: 'settings.topic' });
  }
}
