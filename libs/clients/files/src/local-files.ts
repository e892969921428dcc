import { createReadStream, readFileSync, statSync, type Stats } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Option, type Command } from 'commander';
import type { HubLimits } from '#core/api';
import { errorText, parseInput, TidegateError } from '#core/base';
import { decoderFor, FileOptions, TimeZone, type EventFile, type FileFormat, type Reading } from '#core/definitions';
import { remark } from './output.js';

export interface FileChoices extends FileOptions {
  readonly format?: FileFormat;
  readonly timeZone?: string;
}

const FORMATS = new Map<string | undefined, FileFormat>([
  ['json', 'json'],
  ['jsonl', 'json-lines'],
  ['ndjson', 'json-lines'],
  ['csv', 'csv'],
  ['tsv', 'csv'],
  ['txt', 'csv'],
]);

export const withTextOptions = (command: Command): Command =>
  command
    .option('--encoding <name>', 'such as windows-1252, for a file with no byte order mark (default: utf-8)')
    .option('--delimiter <character>', 'between the cells of CSV (default: as in its header)');

export const withFileOptions = (command: Command): Command =>
  withTextOptions(command)
    .addOption(
      new Option('--format <format>', "(default: by the file's extension)").choices([...new Set(FORMATS.values())]),
    )
    .option('--time-zone <zone>', 'for times that state none, such as Europe/Berlin', (zone) =>
      parseInput(TimeZone, zone, '--time-zone'),
    );

export const withSpellingOptions = (command: Command): Command =>
  command
    .addOption(new Option('--decimal <mark>', 'settles what 1.234 is').choices(['point', 'comma']))
    .addOption(new Option('--date-order <order>', 'settles what 01/02/2030 is').choices(['dmy', 'mdy']))
    .addOption(
      new Option('--total-row <choice>', 'settles whether totals or a footer at the end are events').choices([
        'skip',
        'keep',
      ]),
    );

/** A pipe passes too. */
function statOfFile(path: string): Stats {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new TidegateError('file.not_found', `There is no file "${path}".`);
  if (stats.isDirectory()) throw new TidegateError('file.invalid', `${path} is a folder, and a file is needed.`);
  return stats;
}

export function readText(path: string): string {
  statOfFile(path);
  const bytes = readFileSync(path);
  try {
    return decoderFor(bytes).decode(bytes);
  } catch (error) {
    throw new TidegateError('file.invalid', `${path}: ${errorText(error)}.`, 'Save it as UTF-8.');
  }
}

/** A file that ends in `.gz` is unpacked as it is read. */
export function eventFile(path: string, choices: FileChoices): EventFile {
  if (!statOfFile(path).isFile()) {
    throw new TidegateError(
      'file.invalid',
      `${path} is not a file.`,
      'It is read more than once, so save a pipe to a file first.',
    );
  }
  const [, extension, packed] = /(?:\.([a-z]+))??(\.gz)?$/.exec(path.toLowerCase())!;
  const format = choices.format ?? FORMATS.get(extension);
  if (!format) {
    const remedy = /^(xlsx?|ods)$/.test(extension ?? '') ? 'Save the sheet as CSV.' : 'Give --format.';
    throw new TidegateError('file.invalid', `${path} does not end in .${[...FORMATS.keys()].join(', .')}.`, remedy);
  }
  return { format, open: () => (packed ? unpacked(path) : createReadStream(path)) };
}

async function* unpacked(path: string): AsyncGenerator<Buffer> {
  try {
    yield* pipeline(createReadStream(path), createGunzip(), () => {}) as AsyncIterable<Buffer>;
  } catch (error) {
    throw new TidegateError('file.invalid', `${path} cannot be unpacked: ${errorText(error)}.`);
  }
}

export function readingOf(
  { encoding, delimiter, decimal, dateOrder, totalRow }: FileChoices,
  { maxMessageBytes, maxJsonDepth }: HubLimits,
): Reading {
  const options = parseInput(
    FileOptions,
    { encoding, delimiter: delimiter === '\\t' ? '\t' : delimiter, decimal, dateOrder, totalRow },
    'option',
  );
  const said = new Set<string>();
  return { ...options, maxMessageBytes, maxJsonDepth, note: (text) => said.size < said.add(text).size && remark(text) };
}
