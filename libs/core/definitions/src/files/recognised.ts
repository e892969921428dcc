import { itemAt } from '#core/base';
import { textOf, type EventFile, type FileFormat, type Reading } from './event-file.js';
import { NO_EVENT } from './json-events.js';

const HEAD_LENGTH = 16 * 1024;
const LINES_JUDGED = 20;
/** A header may begin with a bracket too, as in `[°C]` and `{id}`. */
const BEGINS_AS_JSON = /^(\[\s*)*\{\s*["}]|^\[\s*\]$/;

const isWholeObject = (line: string | undefined) => line !== undefined && /^\{.*\}$/s.test(line);

/** Gives the file under the format that its text shows, since names and content types are often wrong. */
export async function recognised(file: EventFile, reading: Reading): Promise<EventFile> {
  let head = '';
  for await (const text of textOf(file, reading)) if ((head += text).length > HEAD_LENGTH) break;
  const lines = head
    .split(/[\r\n]+/, 10 * LINES_JUDGED)
    .filter((line) => !NO_EVENT.test(line))
    .slice(0, LINES_JUDGED)
    .map((line) => line.trimEnd());
  return { ...file, format: formatOf(lines, file.format) };
}

function formatOf(lines: readonly string[], stated: FileFormat): FileFormat {
  if (!BEGINS_AS_JSON.test(lines.join('\n').trimStart())) {
    const isTable =
      lines.length > 1 && /[,;\t|]/.test(itemAt(lines, 0)) && !lines.some((line) => /^\s*[[{]|\{"/.test(line));
    return isTable ? 'csv' : stated;
  }
  return stated === 'json' || isOneDocument(lines) ? 'json' : 'json-lines';
}

/** Tells whether it is an array, or has values of several lines. JSON Lines with a broken first line is neither. */
function isOneDocument(lines: readonly string[]): boolean {
  const [first = '', second] = lines.map((line) => line.trim());
  if (lines.some((line, at) => isWholeObject(line) && isWholeObject(lines[at + 1]))) return false;
  if (first.startsWith('[')) return !first.endsWith(']') || second === undefined;
  return second !== undefined && /[,[{]$/.test(first);
}
