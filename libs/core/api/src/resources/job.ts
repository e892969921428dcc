import { z } from 'zod';
import { ResourceName, StreamName } from '#core/base';
import { FileOptions, TimeZone } from '#core/definitions';
import { channelsOf } from './alarm-rule.js';
import { JobOutput, OUTPUT_SECRETS, streamWrittenBy } from './job-output.js';
import { resourceKind, type Reference } from './kind.js';
import { oneOf } from './one-of.js';
import { StartPointInput } from './start-point.js';

const MAX_FILE_LENGTH = 4 * 1024 * 1024;
const MAX_TOLERANCE_SECONDS = 1_814_399;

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
  timeZone: TimeZone.optional().describe('For windows, and for times that state no zone. Defaults to UTC.'),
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
    'Defaults to "latest" for a job that writes commands, alarms or to a webhook, else "earliest".',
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

function streamsUsedBy({ inputs = {}, outputs = {} }: JobTerms): Reference[] {
  const read = Object.entries(inputs).flatMap(([alias, input]) => {
    const path = ['inputs', alias];
    if ('stream' in input) return { name: input.stream, path, how: 'reads' };
    return 'dataSet' in input ? { name: input.dataSet, path, how: 'reads', isWeak: true } : [];
  });
  const written = Object.entries(outputs).flatMap(([alias, output]) => {
    const name = streamWrittenBy(output);
    return name === undefined ? [] : { name, path: ['outputs', alias], how: 'writes to', isWeak: true };
  });
  return [...read, ...written];
}

export const JOB = resourceKind({
  name: 'job',
  section: 'jobs',
  path: '/api/jobs',
  schema: NewJob,
  change: { method: 'PATCH', schema: JobChange },
  initial: ['start', 'commandsFromHistory'],
  secret: OUTPUT_SECRETS.map((pattern) => `outputs.*.${pattern}`),
  texts: ['query', 'functions.*'],
  tables: ['inputs.*'],
  isConsumer: true,
  refersTo: {
    stream: streamsUsedBy,
    channel: ({ outputs = {} }) =>
      Object.entries(outputs).flatMap(([alias, output]) =>
        'alarms' in output ? channelsOf(output.alarms, ['outputs', alias, 'alarms']) : [],
      ),
  },
});
