import { createReadStream, readFileSync, statSync, type Stats } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { HubLimits } from '#core/api';
import { errorText, parseInput, TidegateError } from '#core/base';
import { decoderFor, FileOptions, type EventFile, type FileFormat, type Reading } from '#core/definitions';

export interface FileChoices extends FileOptions {
  readonly format?: FileFormat;
  readonly timeZone?: string;
}

export const FILE_FORMATS = new Map<string | undefined, FileFormat>([
  ['json', 'json'],
  ['jsonl', 'json-lines'],
  ['ndjson', 'json-lines'],
  ['csv', 'csv'],
  ['tsv', 'csv'],
  ['txt', 'csv'],
]);

/** A pipe counts as a file here. */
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
  const [, extension, packed] = /(?:\.([a-z]+))??(\.gz)?$/.exec(path.toLowerCase()) ?? [];
  const format = choices.format ?? FILE_FORMATS.get(extension);
  if (!format) {
    const remedy = /^(xlsx?|ods)$/.test(extension ?? '') ? 'Save the sheet as CSV.' : 'Give --format.';
    throw new TidegateError(
      'file.invalid',
      `${path} does not end in .${[...FILE_FORMATS.keys()].join(', .')}.`,
      remedy,
    );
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
  remark: (text: string) => void,
): Reading {
  const options = parseInput(
    FileOptions,
    { encoding, delimiter: delimiter === '\\t' ? '\t' : delimiter, decimal, dateOrder, totalRow },
    'option',
  );
  const said = new Set<string>();
  // A file may be read more than once.
  const note = (text: string) => {
    if (!said.has(text)) remark(text);
    said.add(text);
  };
  return { ...options, maxMessageBytes, maxJsonDepth, note };
}
