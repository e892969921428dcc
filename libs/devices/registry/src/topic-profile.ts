import { commandFilter, filtersOf, type TopicProfile } from '#core/api';
import { covers } from '#core/device-model';

/** Azure's Embedded C SDK leaves the id open. A connection is sent only its own commands, whatever its filter. */
export const ANY_ID_COMMANDS = commandFilter('+');

/**
 * Why the device can never receive a command with this topic, if that is so. One with no profile may poll over HTTP,
 * where topics do not count. Any but stock firmware may also subscribe to IoT Hub's topic, which a command has by default.
 */
export function topicFault(deviceId: string, profile: TopicProfile | null, topic: string | null): string | undefined {
  if (!profile) return undefined;
  const { subscribe } = filtersOf(profile, deviceId);
  const filters = profile.name ? subscribe : [...subscribe, ANY_ID_COMMANDS];
  if (filters.some((filter) => covers(filter, topic ?? commandFilter(deviceId)))) return undefined;
  const device = `The device "${deviceId}" has ${profile.name ? `the ${profile.name}` : 'a topic'} profile`;
  const allowed = subscribe.length > 0 ? `only on "${subscribe.join('", "')}"` : 'on no topic of its own';
  return `${device}, so it receives commands ${allowed}. This one ${topic === null ? 'names no topic' : `has the topic "${topic}"`}.`;
}
