import { eventFile, readText, type FileChoices } from '#clients/files';
import type { JobInput, JobOutput } from '#core/api';
import type { OptionSet } from '../cli-command.js';
import { spellingOptions, timeZone } from '../file-options.js';
import { listOf, numberFrom, pairs } from '../option-values.js';
import { queryOptions, type QueryChoices } from './query-options.js';

export interface JobChoices extends QueryChoices, FileChoices {
  readonly input?: Record<string, string>;
  readonly partitionKey?: Record<string, string>;
  readonly reference?: Record<string, string>;
  readonly output?: Record<string, string>;
  readonly minGap?: number;
}

export const inputOptions: OptionSet = (command) =>
  command
    .with(queryOptions)
    .option('--time-zone <zone>', 'for windows, and times that state no zone (default: UTC)', timeZone)
    .with(spellingOptions)
    .option('--input <alias=stream>', 'for an input that is not named after its stream or definition', pairs(String))
    .option('--partition-key <alias=field>', "the field that holds each event's partition key", pairs(String))
    .option('--reference <alias=source>', 'a data set, or a JSON or CSV file to upload', pairs(String));

export const outputOptions: OptionSet = (command) =>
  command
    .option(
      '--output <alias=target>',
      'a stream, a definition, "commands", alarms:CHANNEL,..., mqtt:TOPIC or the URL of a webhook',
      pairs(String),
    )
    .option(
      '--min-gap <seconds>',
      'holds back a repeat of the last command to a device (default: 60)',
      numberFrom(0, 172_800, 'number'),
    );

const mapped = <From, To>(entries: Record<string, From> = {}, map: (value: From, alias: string) => To) =>
  Object.fromEntries(Object.entries(entries).map(([alias, value]) => [alias, map(value, alias)]));

/** A definition's name has no point in it, and a file's has. */
function referenceOf(source: string, { decimal, dateOrder, totalRow }: FileChoices): JobInput {
  if (!source.includes('.')) return { dataSet: source };
  return { file: { format: eventFile(source, {}).format, text: readText(source), decimal, dateOrder, totalRow } };
}

/** Turns the options into members of a job. */
export function termsOf(choices: JobChoices) {
  const { input, partitionKey = {}, reference, output, minGap: minGapSeconds } = choices;
  const outputOf = (target: string): JobOutput => {
    if (target === 'commands') return { commands: { minGapSeconds } };
    if (target.startsWith('alarms:'))
      return { alarms: { severity: 'major', notify: listOf(target.slice('alarms:'.length)) } };
    if (target.startsWith('mqtt:')) return { mqtt: { topic: target.slice('mqtt:'.length) || undefined } };
    return /^https?:/i.test(target) ? { webhook: { url: target } } : { stream: target };
  };
  const needsAnEntry = minGapSeconds !== undefined && !Object.values(output ?? {}).includes('commands');
  return {
    inputs: {
      ...mapped(input, (stream) => ({ stream })),
      ...mapped(partitionKey, (field, alias) => ({ stream: input?.[alias] ?? alias, partitionKey: field })),
      ...mapped(reference, (source) => referenceOf(source, choices)),
    },
    outputs: mapped({ ...output, ...(needsAnEntry && { commands: 'commands' }) }, outputOf),
    functions: choices.function,
    policy: choices.policy,
    outOfOrderSeconds: choices.outOfOrder,
    lateArrivalSeconds: choices.lateArrival,
    timeZone: choices.timeZone,
    ignoreCase: choices.ignoreCase,
  };
}
