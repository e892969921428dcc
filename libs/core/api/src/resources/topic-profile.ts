import { z } from 'zod';
import { isFilter, isHubTopic, Topic } from '#core/device-model';

const Filters = z
  .array(
    z
      .string()
      .max(256)
      .refine(isFilter, 'Expected an MQTT topic filter')
      .refine((filter) => !isHubTopic(filter) && !filter.startsWith('$'), "Those topics are the hub's own"),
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
