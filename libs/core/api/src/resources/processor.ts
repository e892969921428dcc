import { z } from 'zod';
import { ResourceName, StreamName } from '#core/base';
import { TELEMETRY } from '#core/events';
import { AlarmRouting, channelsOf } from './alarm-rule.js';
import { resourceKind, secretsIn, type Reference } from './kind.js';
import { StartPointInput } from './start-point.js';

const Module = z
  .string()
  .min(1)
  .max(255)
  .describe('"logging", "average", or the name of a file in the processors folder.');
const ModuleSettings = z.record(z.string(), z.unknown());

export const NewProcessor = z.strictObject({
  name: ResourceName,
  module: Module,
  stream: StreamName.default(TELEMETRY),
  consumerGroup: ResourceName.optional().describe('A new group. Defaults to the name.'),
  settings: ModuleSettings.default({}),
  start: StartPointInput.optional().describe('Defaults to "latest" for average, else "earliest".'),
  commandsFromHistory: z.boolean().default(false).describe('Send the commands that earlier events cause.'),
});
export type NewProcessor = z.output<typeof NewProcessor>;

export const ProcessorChange = z.strictObject({
  module: Module.optional(),
  settings: ModuleSettings.optional().describe('Replaces all settings.'),
  paused: z.boolean().optional(),
});
export type ProcessorChange = z.output<typeof ProcessorChange>;

/** The built-in rule has an alarm's routing among its settings. */
function channelsOfRule({ module, settings }: Pick<NewProcessor, 'module' | 'settings'>): Reference[] {
  const routing = module === 'average' ? AlarmRouting.loose().safeParse(settings).data : undefined;
  return routing ? channelsOf(routing, ['settings']) : [];
}

export const PROCESSOR = resourceKind({
  name: 'processor',
  section: 'processors',
  path: '/api/processors',
  schema: NewProcessor,
  change: { method: 'PATCH', schema: ProcessorChange },
  fixed: ['stream', 'consumerGroup'],
  initial: ['start', 'commandsFromHistory'],
  secret: secretsIn('settings'),
  unshown: ['code'],
  isConsumer: true,
  refersTo: { stream: ({ stream }) => [{ name: stream, path: ['stream'], how: 'reads' }], channel: channelsOfRule },
  inFile: { defaults: (name) => ({ module: name }) },
});
