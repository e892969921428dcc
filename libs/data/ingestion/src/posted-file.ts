import type { EventFile, FileFormat, FileOptions, Reading } from '#core/definitions';
import { mediaTypeOf } from '#core/events';
import type { Settings } from '#platform/settings';
import type { Post } from './posted-events.js';

const FORMATS = new Map<string, FileFormat>([
  ['application/json', 'json'],
  ['application/x-ndjson', 'json-lines'],
  ['application/jsonl', 'json-lines'],
  ['text/csv', 'csv'],
  ['text/tab-separated-values', 'csv'],
]);

/** A request's body for the readers of files. Nothing, if it has another type. */
export function postedFile(
  { headers, body }: Post,
  options: FileOptions,
  { maxMessageBytes, maxJsonDepth }: Settings,
): { file: EventFile; reading: Reading; notes: Set<string> } | undefined {
  const contentType = headers['content-type']?.[0] ?? '';
  const format = FORMATS.get(mediaTypeOf(contentType));
  if (!format) return undefined;
  const notes = new Set<string>();
  const encoding = options.encoding ?? /;\s*charset="?([\w-]+)/i.exec(contentType)?.[1];
  const reading = { ...options, encoding, maxMessageBytes, maxJsonDepth, note: (text: string) => void notes.add(text) };
  return { file: { format, open: () => [body] }, reading, notes };
}
