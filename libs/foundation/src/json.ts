import { errorText, TidegateError } from './errors.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });
const [QUOTE, BACKSLASH, OPEN_BRACE, CLOSE_BRACE] = [0x22, 0x5c, 0x7b, 0x7d];
const PADDING = new Set([0x00, 0x09, 0x0a, 0x0d, 0x20]);

/** The text of a JSON document, without the line ending or C string terminator that firmware sends along. */
export function jsonText(bytes: Uint8Array): string {
  let end = bytes.length;
  while (end > 0 && PADDING.has(bytes[end - 1]!)) end--;
  return utf8.decode(end === bytes.length ? bytes : bytes.subarray(0, end));
}

export function parseJson(bytes: Uint8Array, maxDepth: number): unknown {
  if (isDeeperThan(bytes, maxDepth)) {
    throw new TidegateError('json.invalid', `The body is nested deeper than the limit of ${maxDepth} levels.`);
  }
  try {
    return JSON.parse(jsonText(bytes));
  } catch (error) {
    throw new TidegateError('json.invalid', `The body is not JSON: ${errorText(error)}.`);
  }
}

function isDeeperThan(bytes: Uint8Array, maxDepth: number): boolean {
  if (bytes.length <= maxDepth) return false;
  let depth = 0;
  let inString = false;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at]!;
    // Setting this bit turns square brackets into braces.
    const bracket = byte | 0x20;
    if (byte === QUOTE) inString = !inString;
    else if (inString) at += byte === BACKSLASH ? 1 : 0;
    else if (bracket === CLOSE_BRACE) depth--;
    else if (bracket === OPEN_BRACE && ++depth > maxDepth) return true;
  }
  return false;
}
