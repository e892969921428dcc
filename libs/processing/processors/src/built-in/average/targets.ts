import { channelsOf, type TopicProfile } from '#core/api';
import { didYouMean, TidegateError } from '#core/base';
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

const registeredTargets = (sql: Sql, { target, devices = [] }: AverageSettings) =>
  sql.rows<{ id: string; profile: TopicProfile | null }>(
    'SELECT id, topic_profile AS profile FROM devices WHERE id = ANY($1) ORDER BY id',
    [[target ?? devices].flat()],
  );

/** Refuses a rule whose commands a device that it names would never hear. One that is not registered yet may come later. */
export async function assertTargetsListen(sql: Sql, settings: AverageSettings): Promise<void> {
  if (settings.relay) return;
  for (const { id, profile } of await registeredTargets(sql, settings)) {
    const fault = topicFault(id, profile, settings.topic?.replaceAll('{deviceId}', () => id) ?? null);
    const remedy =
      dialectOf(id, profile) && 'To switch its first relay, use the setting relay=1 in place of a topic and commands.';
    if (fault) throw new TidegateError('processor.invalid', fault, remedy, { member: 'settings.topic' });
  }
}

/** Refuses a rule for the relay of a device that has none, and one that would tell a missing channel. */
export async function assertRelayWorks(
  sql: Sql,
  settings: AverageSettings,
  channels: readonly string[],
): Promise<void> {
  if (!settings.relay) return;
  const other = (await registeredTargets(sql, settings)).find(({ id, profile }) => !dialectOf(id, profile));
  if (other)
    throw new TidegateError(
      'processor.invalid',
      `The device "${other.id}" has neither the profile tasmota nor shelly, so the rule cannot switch its relay.`,
      'Give it that profile, or send it commands of your own.',
      { member: 'settings.relay' },
    );
  const missing = channelsOf(settings.routing, ['settings']).find(({ name }) => !channels.includes(name));
  if (missing)
    throw new TidegateError(
      'processor.invalid',
      `There is no channel "${missing.name}".`,
      didYouMean(missing.name, channels) ?? 'Create it first.',
      { member: missing.path.slice(0, -1).join('.') },
    );
}
