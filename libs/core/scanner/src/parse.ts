import { isUtf8 } from 'node:buffer';
import { errorText, parseExact, TidegateError } from '#core/base';
import { Bytes } from './bytes.js';
import { Cells } from './cells.js';
import { JsonFault } from './json-syntax.js';
import { afterMark, beforePadding } from './padding.js';
import { Scanner } from './scanner.js';

type Parse = (text: string) => unknown;
type OnPlace = (start: number, end: number) => void;

const NULL = Buffer.from('null');

/** Checks JSON and tells where things lie in it. It keeps no rows. What it tells must scan nothing meanwhile. */
class Locator extends Scanner {
  constructor(
    maxDepth: number,
    private readonly on: { readonly event?: OnPlace; readonly noReading?: OnPlace } = {},
  ) {
    super({ maxDepth, ignoresCase: false, newColumn: () => new Cells() });
  }

  protected override event(start: number, depth: number): number {
    const end = super.event(start, depth);
    this.size = 0;
    this.on.event?.(this.shift + start, this.shift + end);
    return end;
  }

  protected override noReading(start: number, end: number): void {
    this.on.noReading?.(start, end);
  }
}

/** Gives the text of a JSON document, without what firmware sends before and after it. */
export function jsonText(bytes: Buffer): string {
  const text = bytes.toString('utf8', afterMark(bytes, 0), beforePadding(bytes, 0, bytes.length));
  if (text.includes('\ufffd') && !isUtf8(bytes)) throw new SyntaxError('it is not UTF-8');
  return text;
}

export function parseJson(bytes: Buffer, maxDepth: number, parse: Parse = JSON.parse, what = 'The body'): unknown {
  try {
    const text = jsonText(bytes);
    if (mayBeDeeper(text, maxDepth)) new Locator(maxDepth).addValue(new Bytes(bytes), 0, bytes.length);
    return parse(text);
  } catch (error) {
    throw invalid(error, what);
  }
}

export const parseExactJson = (bytes: Buffer, maxDepth: number, what?: string): unknown =>
  parseJson(bytes, maxDepth, parseExact, what);

/** Works as `parseJson` does, but takes a word such as `nan` for null. */
export function parseEvent(bytes: Buffer, maxDepth: number, parse?: Parse, what?: string): unknown {
  try {
    return parseJson(bytes, maxDepth, parse, what);
  } catch {
    return parseJson(strictJson(bytes, maxDepth, what), Infinity, parse, what);
  }
}

export const parseExactEvent = (bytes: Buffer, maxDepth: number, what?: string): unknown =>
  parseEvent(bytes, maxDepth, parseExact, what);

/** Checks one value, and gives it with null in place of each word such as `nan`. All else stays as it was written. */
export function strictJson(bytes: Buffer, maxDepth: number, what = 'The body'): Buffer {
  const parts: Buffer[] = [];
  let copied = 0;
  const noReading: OnPlace = (start, end) => {
    parts.push(bytes.subarray(copied, start), NULL);
    copied = end;
  };
  try {
    new Locator(maxDepth, { noReading }).addValue(new Bytes(bytes), 0, bytes.length);
  } catch (error) {
    throw invalid(error, what);
  }
  return parts.length === 0 ? bytes : Buffer.concat([...parts, bytes.subarray(copied)]);
}

/** Hands over each element of an array, or else the document, as `strictJson` gives it. The callback may throw. */
export function splitJson(bytes: Buffer, maxDepth: number, onElement: (element: Buffer) => void): void {
  const elements: { start: number; end: number; isStrict: boolean }[] = [];
  let lastWordAt = -1;
  const noReading: OnPlace = (start) => void (lastWordAt = start);
  const event: OnPlace = (start, end) => void elements.push({ start, end, isStrict: lastWordAt < start });
  try {
    new Locator(maxDepth, { event, noReading }).addEvents(new Bytes(bytes), 0, bytes.length);
  } catch (error) {
    throw invalid(error, 'The body');
  }
  for (const { start, end, isStrict } of elements) {
    const element = bytes.subarray(start, end);
    onElement(isStrict ? element : strictJson(element, maxDepth));
  }
}

/** Most events have fewer brackets than the limit has levels, and counting those is quicker than a scan. */
function mayBeDeeper(text: string, maxDepth: number): boolean {
  return text.length > maxDepth && countOf('{', text, maxDepth) + countOf('[', text, maxDepth) > maxDepth;
}

/** It stops once it has passed `most`. */
function countOf(character: string, text: string, most: number): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0 && count <= most; at = text.indexOf(character, at + 1)) count++;
  return count;
}

function invalid(error: unknown, what: string): TidegateError {
  const message =
    error instanceof JsonFault ? error.message.replace('The event', what) : `${what} is not JSON: ${errorText(error)}.`;
  return new TidegateError('json.invalid', message);
}
