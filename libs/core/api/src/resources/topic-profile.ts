import { z } from 'zod';
import { ResourceName } from '#core/base';
import { isFilter, isHubTopic, Topic } from '#core/device-model';
import { resourceKind } from './kind.js';

const Filters = z
  .array(
    z
      .string()
      .max(256)
      .refine(isFilter, 'Expected an MQTT topic filter')
      .refine((filter) => !isHubTopic(filter) && !filter.startsWith('$'), "Those topics are the hub's own"),
  )
  .max(32);

const NamedFilters = z.strictObject({
  publish: Filters.default([]).describe('{topic} stands for the topic of each device.'),
  subscribe: Filters.default([]).describe('It takes its commands there.'),
});

export const TopicProfile = z
  .strictObject({
    name: ResourceName.optional().describe('tasmota, shelly, or a profile of your own.'),
    topic: Topic.optional().describe('What {topic} stands for. The device id by default.'),
    publish: Filters.optional().describe("Where it may publish, beside the named profile's."),
    subscribe: Filters.optional(),
    named: NamedFilters.optional().describe('The filters of a profile of your own. The hub fills them in.'),
  })
  .refine(({ name, publish, subscribe }) => name ?? publish ?? subscribe, 'Expected a name, or topic filters');
export type TopicProfile = z.output<typeof TopicProfile>;

export const NewProfile = NamedFilters.extend({ name: ResourceName });
export type NewProfile = z.output<typeof NewProfile>;

export const ProfileChange = NewProfile.partial({ name: true });
export type ProfileChange = z.output<typeof ProfileChange>;

export const PROFILE = resourceKind({
  name: 'profile',
  section: 'profiles',
  path: '/api/profiles',
  schema: NewProfile,
  change: { method: 'PUT', schema: ProfileChange },
  readers: ['RegistryRead', 'Manage'],
});
