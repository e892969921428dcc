import { z } from 'zod';
import { Topic } from '#core/device-model';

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

/** Those are IoT Hub's, and no profile can open them. */
export const isHubTopic = (topic: string): boolean => /^(devices\/[^/]*\/(messages|modules)(\/|$)|\$)/.test(topic);

export const isFilter = (text: string): boolean => /^(([^+#/]*|\+)\/)*([^+#/]*|\+|#)$/.test(text) && text !== '';

const Filters = z
  .array(
    z
      .string()
      .max(256)
      .refine(isFilter, 'Expected an MQTT topic filter')
      .refine((filter) => !isHubTopic(filter), "Those topics are the hub's own"),
  )
  .max(32);

export const TopicProfile = z
  .strictObject({
    name: z.enum(['tasmota', 'shelly']).optional(),
    topic: Topic.optional().describe('What {topic} stands for. The device id by default.'),
    publish: Filters.optional().describe("Where it may publish, beside the named profile's."),
    subscribe: Filters.optional(),
  })
  .refine(({ name, publish, subscribe }) => name ?? publish ?? subscribe, 'Expected a name, or topic filters');
export type TopicProfile = z.output<typeof TopicProfile>;

export type ProfileFilters = Record<'publish' | 'subscribe', readonly string[]>;

export function filtersOf(profile: TopicProfile, deviceId: string): ProfileFilters {
  const filled = (use: keyof ProfileFilters) =>
    [...(profile.name ? BUILT_IN[profile.name][use] : []), ...(profile[use] ?? [])].map((filter) =>
      filter.replaceAll('{topic}', () => profile.topic ?? deviceId),
    );
  return { publish: filled('publish'), subscribe: filled('subscribe') };
}
