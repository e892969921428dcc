import { errorText, TidegateError } from '../errors.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });
const QUOTE = 0x22;
const COMMA = 0x2c;
const OPEN_BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const BYTE_ORDER_MARK = new TextEncoder().encode('\ufeff');
const PADDING = new Set([0x00, 0x09, 0x0a, 0x0d, 0x20]);

/** Gives the text of a JSON document, without the line ending or C string terminator that firmware sends along. */
export function jsonText(bytes: Uint8Array): string {
  let end = bytes.length;
  while (end > 0 && PADDING.has(bytes[end - 1]!)) end--;
  return utf8.decode(end === bytes.length ? bytes : bytes.subarray(0, end));
}

export function parseJson(
  bytes: Uint8Array,
  maxDepth: number,
  parse: (text: string) => unknown = JSON.parse,
  what = 'The body',
): unknown {
  if (isDeeperThan(bytes, maxDepth)) {
    throw new TidegateError('json.invalid', `${what} is nested deeper than the limit of ${maxDepth} levels.`);
  }
  try {
    return parse(jsonText(bytes));
  } catch (error) {
    throw new TidegateError('json.invalid', `${what} is not JSON: ${errorText(error)}.`);
  }
}

/** Gives the elements of a JSON array, or else the document, as they were written. It does not check the syntax. */
export function* splitJson(bytes: Buffer): Generator<Buffer, void, undefined> {
  const document = trimmed(bytes, bytes.subarray(0, 3).equals(BYTE_ORDER_MARK) ? 3 : 0, bytes.length);
  if (document[0] !== OPEN_BRACKET) return yield document;
  let start = 1;
  let depth = 0;
  for (let at = 1; at < document.length; at = next(document, at)) {
    depth += nesting(document[at]!);
    if (depth > 0 || (depth === 0 && document[at] !== COMMA)) continue;
    const element = trimmed(document, start, at);
    if (element.length > 0 || depth === 0) yield element;
    if (depth < 0) return;
    start = at + 1;
  }
}

function trimmed(bytes: Buffer, start: number, end: number): Buffer {
  while (start < end && PADDING.has(bytes[start]!)) start++;
  while (start < end && PADDING.has(bytes[end - 1]!)) end--;
  return bytes.subarray(start, end);
}

function isDeeperThan(bytes: Uint8Array, maxDepth: number): boolean {
  if (bytes.length <= maxDepth) return false;
  let depth = 0;
  for (let at = 0; at < bytes.length && depth <= maxDepth; at = next(bytes, at)) depth += nesting(bytes[at]!);
  return depth > maxDepth;
}

function nesting(byte: number): number {
  // Setting this bit turns square brackets into braces.
  const bracket = byte | 0x20;
  return bracket === OPEN_BRACE ? 1 : bracket === CLOSE_BRACE ? -1 : 0;
}

/** Steps over one byte, or over a whole string. */
function next(bytes: Uint8Array, at: number): number {
  if (bytes[at++] !== QUOTE) return at;
  while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return at + 1;
}
