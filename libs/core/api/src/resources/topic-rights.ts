import { z } from 'zod';
import { isFilter } from '#core/device-model';

const Filters = z
  .array(
    z
      .string()
      .refine(isFilter, 'Expected an MQTT topic filter, such as plant/+/temperature or plant/#')
      .refine((filter) => !/^\$(iothub|share)(\/|$)/.test(filter), "Those topics are the hub's own"),
  )
  .max(100)
  .default([]);

/** What a policy may do as an ordinary MQTT client. */
export const TopicRights = z
  .strictObject({ publish: Filters, subscribe: Filters })
  .refine(
    ({ publish, subscribe }) => publish.length + subscribe.length > 0,
    'Expected a filter to publish or subscribe',
  );
export type TopicRights = z.output<typeof TopicRights>;
