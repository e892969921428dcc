import { TextDecoder } from 'node:util';
import { z } from 'zod';
import { errorText, TidegateError } from '#core/base';

export type FileFormat = 'json' | 'json-lines' | 'csv';

/** This holds events as text. It is read as a stream, and again when a later line must settle an earlier one. */
export interface EventFile {
  readonly format: FileFormat;
  open(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

/** This is what the reader cannot always tell from the file. */
export const FileOptions = z.strictObject({
  encoding: z
    .string()
    .optional()
    .describe('Such as "windows-1252". Defaults to the charset, or else UTF-8. A byte order mark outranks it.'),
  delimiter: z.string().length(1).optional().describe('Between the cells of CSV.'),
  decimal: z.enum(['point', 'comma']).optional().describe('Settles whether 1.234 is about one or over a thousand.'),
  dateOrder: z.enum(['dmy', 'mdy']).optional().describe('Settles whether 01/02/2030 is in February or January.'),
  totalRow: z.enum(['skip', 'keep']).optional().describe('Settles whether totals or a footer at the end are events.'),
});
export type FileOptions = z.output<typeof FileOptions>;

export interface Reading extends FileOptions {
  readonly maxMessageBytes: number;
  readonly maxJsonDepth: number;
  /** It is told what was passed over or assumed. It may hear the same twice. */
  readonly note: (text: string) => void;
}

export interface FileEvent {
  /** Lines are counted from 1. */
  readonly line: number;
  /** With a `fault`, this is the text that could not be read. */
  readonly value: unknown;
  readonly fault?: string;
}

export type FileEvents = AsyncIterable<readonly FileEvent[]>;

export const unreadable = (message: string, remedy?: string, member?: string): TidegateError =>
  new TidegateError('file.invalid', message, remedy, { member });

export const oversized = (line: number, { maxMessageBytes }: Reading): TidegateError =>
  new TidegateError('event.too_large', `The event at line ${line} is over the limit of ${maxMessageBytes} bytes.`);

const BYTE_ORDER_MARKS = { 'utf-8': [0xef, 0xbb, 0xbf], 'utf-16le': [0xff, 0xfe], 'utf-16be': [0xfe, 0xff] };

/** Bytes that do not fit the encoding are an error, since a replacement character would pass for data. */
export function decoderFor(start: Uint8Array, encoding = 'utf-8'): TextDecoder {
  const marked = Object.entries(BYTE_ORDER_MARKS).find(([, mark]) => mark.every((byte, at) => start[at] === byte));
  return new TextDecoder(marked?.[0] ?? encoding, { fatal: true });
}

const BINARY_STARTS = [
  ['\x1f\x8b', 'packed with gzip', 'Unpack it, or end its name in .gz.'],
  ['PK\x03\x04', 'a workbook or a ZIP archive', 'Save the sheet as CSV, or unpack the archive.'],
  ['\xd0\xcf\x11\xe0', 'a workbook', 'Save the sheet as CSV.'],
  ['Obj\x01', 'Avro', 'Convert it to JSON or CSV.'],
  ['PAR1\x15', 'Parquet', 'Convert it to JSON or CSV.'],
] as const;

/** These would otherwise be refused for their encoding, which is not the cause. */
function assertText(bytes: Uint8Array): void {
  const start = String.fromCharCode(...bytes.subarray(0, 8));
  const [, what, remedy] = BINARY_STARTS.find(([signature]) => start.startsWith(signature)) ?? [];
  if (what) throw unreadable(`The file is ${what}, and not text.`, remedy);
}

/** Readers work on one piece between two waits, so this bounds both memory and delay. */
const PIECE_BYTES = 64 * 1024;

export async function* textOf(file: EventFile, { encoding }: FileOptions): AsyncGenerator<string> {
  try {
    let decoder: TextDecoder | undefined;
    for await (const bytes of file.open()) {
      if (!decoder) assertText(bytes);
      decoder ??= decoderFor(bytes, encoding);
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        yield decoder.decode(bytes.subarray(at, at + PIECE_BYTES), { stream: true });
      }
    }
    yield decoder?.decode() ?? '';
  } catch (error) {
    if (!String((error as { code?: string }).code).startsWith('ERR_ENCODING')) throw error;
    throw unreadable(`${errorText(error)}.`, 'Save it as UTF-8, or give encoding, such as windows-1252.', 'encoding');
  }
}
