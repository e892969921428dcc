import { z } from 'zod';
import { must, StreamName } from '#core/base';
import { CommandSettings } from '#core/device-model';
import { oneOf } from './one-of.js';
import { WebhookTarget } from './webhook-target.js';

/** Each kind of output is an object whose first member has the kind's name. */
export const JobOutput = oneOf(
  z.strictObject({
    stream: StreamName,
    key: z.string().optional().describe('The column whose values keep their order.'),
  }),
  z.strictObject({ definition: StreamName }),
  z.strictObject({
    commands: CommandSettings.omit({ messageId: true }).extend({
      minGapSeconds: z
        .number()
        .min(0)
        .max(172_800)
        .optional()
        .describe('Holds back a repeat of the last command. 60 by default.'),
    }),
  }),
  z.strictObject({ webhook: WebhookTarget }),
);
export type JobOutput = z.output<typeof JobOutput>;

const OUTPUT_KINDS = ['stream', 'definition', 'commands', 'webhook'] as const;
export type OutputKind = (typeof OUTPUT_KINDS)[number];
export type OutputOf<Kind extends OutputKind> = Extract<JobOutput, Record<Kind, unknown>>;

export const outputKind = (output: JobOutput): OutputKind =>
  must(
    OUTPUT_KINDS.find((kind) => kind in output),
    'an output has the member of its kind',
  );

/** Patterns of an output's members that hold secrets. */
export const OUTPUT_SECRETS = ['webhook.url', 'webhook.headers.*'];

/** The stream or definition that it writes to, if any. */
export const streamWrittenBy = (output: JobOutput): string | undefined =>
  'stream' in output ? output.stream : 'definition' in output ? output.definition : undefined;
