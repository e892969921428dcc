import type { TopicProfile } from '#core/api';

/** `{topic}` stands for the name that the firmware was given. */
const BUILT_IN = {
  tasmota: {
    publish: ['tele/{topic}/#', 'stat/{topic}/#', 'cmnd/{topic}/#', 'tasmota/discovery/#'],
    // Beside its own, it subscribes to a group's topic and to one made of its client id.
    subscribe: ['cmnd/#'],
  },
  shelly: {
    // The first generation speaks under "shellies/", and later ones answer where a request's `src` says.
    publish: ['{topic}/#', 'shellies/{topic}/#', 'shellies/announce', '+/rpc'],
    subscribe: ['{topic}/#', 'shellies/{topic}/#', 'shellies/command'],
  },
};

export type ProfileFilters = Record<'publish' | 'subscribe', readonly string[]>;

export function filtersOf(profile: TopicProfile, deviceId: string): ProfileFilters {
  const filled = (use: keyof ProfileFilters) =>
    [...(profile.name ? BUILT_IN[profile.name][use] : []), ...(profile[use] ?? [])].map((filter) =>
      filter.replaceAll('{topic}', () => profile.topic ?? deviceId),
    );
  return { publish: filled('publish'), subscribe: filled('subscribe') };
}

/** Tells whether the filter matches the topic, or all that the other filter does. */
export function covers(filter: string, topic: string): boolean {
  const wanted = filter.split('/');
  const levels = topic.split('/');
  const hasRest = wanted.at(-1) === '#' && wanted.pop();
  return (
    (hasRest ? levels.length >= wanted.length : levels.length === wanted.length) &&
    wanted.every((level, index) => level === levels[index] || (level === '+' && levels[index] !== '#'))
  );
}

export const commandFilter = (deviceId: string): string => `devices/${deviceId}/messages/devicebound/#`;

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
