import { z } from 'zod';
import { newerFormat, ResourceName, StreamName, Zone } from '#core/base';
import { FileOptions, TimeZone } from '#core/definitions';
import { CommandSettings } from '#core/device-model';
import { isBuiltIn } from '#core/events';
import { given, planQuery, type Plan, type TimePolicy } from '#languages/stream-sql';
import type { Settings } from '#platform/settings';
import { WebhookTarget } from '#streams/outbox';
import { StartPointInput } from '#streams/streams';

const MAX_FILE_LENGTH = 4 * 1024 * 1024;
const MAX_TOLERANCE_SECONDS = 1_814_399;

const oneOf = <Shapes extends [z.ZodObject, ...z.ZodObject[]]>(...shapes: Shapes) =>
  z.union(shapes, {
    error: `Expected an object with one of ${shapes.map(({ shape }) => Object.keys(shape)[0]).join(', ')}`,
  });

export const InlineFile = z.strictObject({
  format: z.enum(['json', 'json-lines', 'csv']),
  text: z.string().max(MAX_FILE_LENGTH, 'Expected at most 4 MB. Put more in a data set'),
});
export type InlineFile = z.output<typeof InlineFile>;

const JobInput = oneOf(
  z.strictObject({
    stream: StreamName,
    partitionKey: z
      .string()
      .regex(/^[^.]+(\.[^.]+)*$/, 'Expected a field, such as "source" or "data.machine"')
      .max(256)
      .optional()
      .describe(
        "The field that holds each event's partition key. A query that is keyed by it runs on every aggregator.",
      ),
  }),
  z.strictObject({ dataSet: StreamName }),
  z.strictObject({ file: FileOptions.omit({ encoding: true }).extend(InlineFile.shape) }),
);
export type JobInput = z.output<typeof JobInput>;

const JobOutput = oneOf(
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

/** History never switches a machine, and never calls a person. */
export const actsOutside = (output: JobOutput): boolean => 'commands' in output || 'webhook' in output;

const byAlias = <Binding extends z.ZodType>(binding: Binding) => z.record(z.string().min(1).max(256), binding);

export const JobTerms = z.strictObject({
  query: z.string(),
  inputs: byAlias(JobInput).optional().describe('An alias that names a stream or definition needs no entry.'),
  outputs: byAlias(JobOutput).optional().describe('Nor does the alias "commands".'),
  functions: byAlias(z.string().max(1024 * 1024))
    .optional()
    .describe('JavaScript, called as udf.NAME or uda.NAME.'),
  policy: z.enum(['exact', 'adjust', 'drop']).optional().describe('For TIMESTAMP BY. Defaults to "exact".'),
  outOfOrderSeconds: z
    .number()
    .min(0)
    .max(MAX_TOLERANCE_SECONDS)
    .optional()
    .describe('Defaults to 5 for "exact", and else 0.'),
  lateArrivalSeconds: z
    .literal(-1)
    .or(z.number().min(0).max(MAX_TOLERANCE_SECONDS))
    .optional()
    .describe('For "adjust" and "drop". Defaults to 5; -1 is no limit.'),
  timeZone: TimeZone.optional().describe('For day windows, and for times that state no zone. Defaults to UTC.'),
  ignoreCase: z.boolean().optional().describe('In comparisons, LIKE and keys.'),
});
export type JobTerms = z.output<typeof JobTerms>;

const CommandsFromHistory = z
  .boolean()
  .default(false)
  .describe('Send the commands and webhook rows that earlier events cause.');

export const NewJob = JobTerms.extend({
  name: ResourceName,
  start: StartPointInput.optional().describe(
    'Defaults to "latest" for a job that writes commands or to a webhook, else "earliest".',
  ),
  commandsFromHistory: CommandsFromHistory,
});
export type NewJob = z.output<typeof NewJob>;

export const JobChange = JobTerms.partial().extend({
  state: z.literal('reset').optional().describe('Needed for a change that cannot keep the open windows.'),
});
export type JobChange = z.output<typeof JobChange>;

export const JobStart = z.strictObject({
  from: StartPointInput.optional().describe('Drops the state. Without it, the job goes on where it stopped.'),
  commandsFromHistory: CommandsFromHistory,
});
export type JobStart = z.output<typeof JobStart>;

/** As it is stored: each alias of the query has its entry. docs/internals/formats.md is the contract. */
export interface JobSpec extends JobTerms {
  readonly format: 1;
  readonly inputs: Record<string, JobInput>;
  readonly outputs: Record<string, JobOutput>;
  /** Rows with an earlier time are not written, since their windows may lack events from before the start. */
  readonly outputFromMs?: number;
}

export function specOf(group: { readonly name: string; readonly spec: unknown }): JobSpec {
  const { format } = group.spec as { format: number };
  if (format !== 1) throw newerFormat(`The job "${group.name}"`, format);
  return group.spec as JobSpec;
}

export const streamOf = (alias: string, { inputs }: JobTerms): string | undefined => {
  const input = given({ name: alias }, inputs) ?? { stream: alias };
  return 'stream' in input ? input.stream : undefined;
};

export const planOf = (terms: JobTerms, limits: Pick<Settings, 'maxSqlBytes' | 'maxSqlDepth'>): Plan =>
  planQuery(terms.query, {
    ...limits,
    locale: { zone: terms.timeZone ? new Zone(terms.timeZone) : undefined, ignoreCase: terms.ignoreCase },
    isKeyedByDevice: (alias) => isBuiltIn(streamOf(alias, terms) ?? ''),
    declaredKeyOf(name) {
      const input = given({ name }, terms.inputs);
      return input && 'stream' in input && input.partitionKey
        ? { stream: input.stream, path: input.partitionKey }
        : undefined;
    },
  });

export const policyOf = ({ policy = 'exact', outOfOrderSeconds, lateArrivalSeconds }: JobTerms): TimePolicy => ({
  name: policy,
  outOfOrderSeconds,
  lateArrivalSeconds,
});
