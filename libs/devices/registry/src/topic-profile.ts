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
