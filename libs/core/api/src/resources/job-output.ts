import { z } from 'zod';
import { mustFind, StreamName } from '#core/base';
import { CommandSettings, PublishTopic } from '#core/device-model';
import { AlarmRouting } from './alarm-rule.js';
import { oneOf } from './one-of.js';
import { WebhookTarget } from './webhook-target.js';

/** Each kind of output is an object whose first member has the kind's name. */
const SHAPES = {
  stream: z.strictObject({
    stream: StreamName,
    key: z.string().optional().describe('The column whose values keep their order.'),
  }),
  definition: z.strictObject({ definition: StreamName }),
  commands: z.strictObject({
    commands: CommandSettings.omit({ messageId: true }).extend({
      minGapSeconds: z
        .number()
        .min(0)
        .max(172_800)
        .optional()
        .describe('Holds back a repeat of the last command. 60 by default.'),
    }),
  }),
  webhook: z.strictObject({ webhook: WebhookTarget }),
  mqtt: z.strictObject({
    mqtt: z.strictObject({
      topic: PublishTopic.optional().describe('For the rows that have no column "topic".'),
      retain: z.boolean().optional(),
    }),
  }),
  alarms: z.strictObject({ alarms: AlarmRouting }),
};

export type OutputKind = keyof typeof SHAPES;
type Shape = (typeof SHAPES)[OutputKind];
const OUTPUT_KINDS = Object.keys(SHAPES) as OutputKind[];

export const JobOutput = oneOf(...(Object.values(SHAPES) as [Shape, ...Shape[]]));
export type JobOutput = z.output<typeof JobOutput>;
export type OutputOf<Kind extends OutputKind> = z.output<(typeof SHAPES)[Kind]>;

export const outputKind = (output: JobOutput): OutputKind =>
  mustFind(OUTPUT_KINDS, (kind) => kind in output, 'an output has the member of its kind');

/** Patterns of an output's members that hold secrets. */
export const OUTPUT_SECRETS = ['webhook.url', 'webhook.headers.*'];

export const streamWrittenBy = (output: JobOutput): string | undefined =>
  'stream' in output ? output.stream : 'definition' in output ? output.definition : undefined;

/** The kinds whose rows go to no stream. */
export type OutsideKind = Exclude<OutputKind, 'stream' | 'definition'>;

/** Where an output's rows go, in words that hold no secret. */
export function sinkOf(alias: string, output: JobOutput): { kind: 'stream' | OutsideKind; name: string } {
  const stream = streamWrittenBy(output);
  return stream ? { kind: 'stream', name: stream } : { kind: outputKind(output) as OutsideKind, name: alias };
}
