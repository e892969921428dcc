import { z } from 'zod';
import { ResourceName, StreamName } from '#core/base';
import { TELEMETRY } from '#core/events';
import { resourceKind } from './kind.js';
import { StartPointInput } from './start-point.js';

export const NewReaderGroup = z.strictObject({ name: ResourceName, stream: StreamName.default(TELEMETRY) });
export type NewReaderGroup = z.output<typeof NewReaderGroup>;

export const Move = z.strictObject({
  to: StartPointInput,
  state: z.enum(['keep', 'reset']).optional().describe('Needed to move back a group that has state.'),
  commandsFromHistory: z.boolean().default(false).describe('Send the commands that events read again cause.'),
});
export type Move = z.output<typeof Move>;

/** A consumer group for readers outside the hub. The API also shows those that other resources read under. */
export const GROUP = resourceKind({
  name: 'group',
  section: 'consumerGroups',
  path: '/api/consumer-groups',
  schema: NewReaderGroup,
  readers: ['ServiceConnect', 'Manage'],
  fixed: ['stream'],
  isConsumer: true,
  refersTo: { stream: ({ stream }) => [{ name: stream, path: ['stream'], how: 'reads' }] },
});
