import { z } from 'zod';
import { FileOptions, TimeZone } from '#core/definitions';

export const PostOptions = z.strictObject({
  partitionKey: z
    .string()
    .min(1)
    .max(1024)
    .optional()
    .describe("Events with one key keep their order. It outranks a CloudEvent's own."),
});
export type PostOptions = z.output<typeof PostOptions>;

export const DefinitionPostOptions = PostOptions.extend({
  onFault: z
    .enum(['refuse', 'dead-letter'])
    .optional()
    .describe('With "dead-letter", valid events are stored regardless.'),
  backfill: z.stringbool().optional().describe('Old data, which sends no commands and replaces no newer row.'),
  timeZone: TimeZone.optional(),
  ...FileOptions.shape,
});
export type DefinitionPostOptions = z.output<typeof DefinitionPostOptions>;
