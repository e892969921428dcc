// These are the MQTT topics that a device uses: IoT Hub's, or those of its firmware.
import type { TopicProfile } from '../resources/topic-profile.js';
import type { Identity } from '../views/devices.js';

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

export const commandFilter = (deviceId: string): string => `devices/${deviceId}/messages/devicebound/#`;

type Device = Pick<Identity, 'deviceId' | 'topicProfile'>;

/** Gives a topic on which the device's own firmware would send a reading. */
export function readingTopic({ deviceId, topicProfile }: Device): string {
  const topic = topicProfile?.topic ?? deviceId;
  if (topicProfile?.name) return topicProfile.name === 'tasmota' ? `tele/${topic}/SENSOR` : `${topic}/events/rpc`;
  const [filter] = topicProfile ? filtersOf(topicProfile, deviceId).publish : [];
  return filter?.replace(/[+#]/g, 'reading') ?? `devices/${deviceId}/messages/events/`;
}

/** Lists the filters under which its commands come. Stock firmware knows nothing of IoT Hub's. */
export const commandFilters = ({ deviceId, topicProfile }: Device): string[] => [
  ...(topicProfile ? filtersOf(topicProfile, deviceId).subscribe : []),
  ...(topicProfile?.name ? [] : [commandFilter(deviceId)]),
];
