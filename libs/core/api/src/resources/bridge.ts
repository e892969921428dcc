import { z } from 'zod';
import { ResourceName } from '#core/base';
import { isFilter, isHubTopic } from '#core/device-model';
import { resourceKind } from './kind.js';

const Filters = z
  .array(
    z
      .string()
      .refine(
        (filter) => isFilter(filter) && !filter.startsWith('$share'),
        'Expected an MQTT topic filter, such as plant/#',
      ),
  )
  .max(100)
  .default([]);

export const NewBridge = z.strictObject({
  name: ResourceName,
  url: z
    .url({ protocol: /^mqtts?$/, hostname: /./, error: 'Expected mqtt://HOST:PORT or mqtts://HOST:PORT', abort: true })
    .refine((url) => !url.includes('@'), 'Give the user name and the password apart from the address'),
  userName: z.string().min(1).max(256).optional(),
  password: z.string().min(1).max(4096).optional(),
  ca: z
    .string()
    .max(65_536)
    .optional()
    .describe("The CA of the other broker's certificate, in PEM, unless it is a public one."),
  policy: ResourceName.describe('In this hub it is a client of this policy.'),
  subscribe: Filters.refine((filters) => !filters.some(isHubTopic), "Those topics are the hub's own").describe(
    'What it brings from the other broker.',
  ),
  publish: Filters.describe('What it carries to the other broker, such as the topics of commands.'),
});
export type NewBridge = z.output<typeof NewBridge>;

export const BridgeChange = NewBridge.partial({ name: true });
export type BridgeChange = z.output<typeof BridgeChange>;

export const BRIDGE = resourceKind({
  name: 'bridge',
  section: 'bridges',
  path: '/api/bridges',
  schema: NewBridge,
  change: { method: 'PUT', schema: BridgeChange },
  secret: ['password'],
  texts: ['ca'],
  refersTo: { policy: ({ policy }) => [{ name: policy, path: ['policy'], how: 'signs in under' }] },
});
