import type { Command } from 'commander';
import type { JobInput, JobOutput } from '#core/api';
import { eventFile, readText, withSpellingOptions, type FileChoices } from '../files.js';
import { numberFrom, pairs } from '../option-values.js';
import { withQueryOptions, withZoneOption, type QueryChoices } from './query-options.js';

export interface JobChoices extends QueryChoices, FileChoices {
  readonly input?: Record<string, string>;
  readonly partitionKey?: Record<string, string>;
  readonly reference?: Record<string, string>;
  readonly output?: Record<string, string>;
  readonly minGap?: number;
}

export const withInputOptions = (command: Command): Command =>
  withSpellingOptions(withZoneOption(withQueryOptions(command)))
    .option('--input <alias=stream>', 'for an input that is not named after its stream or definition', pairs(String))
    .option('--partition-key <alias=field>', "the field that holds each event's partition key", pairs(String))
    .option('--reference <alias=source>', 'a data set, or a JSON or CSV file to upload', pairs(String));

export const withOutputOptions = (command: Command): Command =>
  command
    .option('--output <alias=target>', 'a stream, a definition, "commands" or the URL of a webhook', pairs(String))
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

/** The members of a job that the options give. */
export function termsOf(choices: JobChoices) {
  const {
    input,
    partitionKey = {},
    reference,
    output,
    minGap: minGapSeconds,
    policy,
    outOfOrder,
    lateArrival,
    timeZone,
    ignoreCase,
  } = choices;
  const outputOf = (target: string): JobOutput =>
    target === 'commands'
      ? { commands: { minGapSeconds } }
      : /^https?:/i.test(target)
        ? { webhook: { url: target } }
        : { stream: target };
  const needsAnEntry = minGapSeconds !== undefined && !Object.values(output ?? {}).includes('commands');
  return {
    inputs: {
      ...mapped(input, (stream) => ({ stream })),
      ...mapped(partitionKey, (field, alias) => ({ stream: input?.[alias] ?? alias, partitionKey: field })),
      ...mapped(reference, (source) => referenceOf(source, choices)),
    },
    outputs: mapped({ ...output, ...(needsAnEntry && { commands: 'commands' }) }, outputOf),
    functions: choices.function,
    policy,
    outOfOrderSeconds: outOfOrder,
    lateArrivalSeconds: lateArrival,
    timeZone,
    ignoreCase,
  };
}
