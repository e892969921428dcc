import { expected, toText } from '../values/convert.js';
import { DataError } from '../values/data-error.js';
import type { Present, Value } from '../values/value.js';
import { checkTextLength, scalar, toWhole } from './arguments.js';
import { likeLocator } from './like.js';
import type { ScalarFunction } from './scalar-function.js';

const WHITE_SPACE = /\p{White_Space}/u;
const BLANK = / /;
const CODE_POINT_MAX = 0x10ffff;

const ofText = (name: string, call: (text: string) => Value) => scalar(name, 1, ([text]) => call(toText(text)));

function toLength(value: Present): number {
  const length = toWhole(value);
  if (length < 0) throw expected('a length that is not negative', value);
  return length;
}

/** An expression such as `\s+$` would take quadratic time. */
function trimEnd(text: string, space = WHITE_SPACE): string {
  let end = text.length;
  while (end > 0 && space.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

const trimStart = (text: string) => text.replace(/^\p{White_Space}+/u, '');

/** Checks text that can grow only by a small factor, such as "ß" to "SS". */
function bounded(text: string): string {
  checkTextLength(text.length);
  return text;
}

function join(values: readonly Value[], separator: string): string {
  const texts = values.filter((value) => value !== null).map(toText);
  checkTextLength(texts.reduce((length, text) => length + separator.length + text.length, -separator.length));
  return texts.join(separator);
}

function replicate(text: string, count: number): string | null {
  if (count < 0) return null;
  checkTextLength(text.length * count);
  return text && text.repeat(count);
}

function replace(text: string, old: string, replacement: string): string {
  if (old === '') return text;
  let length = text.length;
  for (let at = text.indexOf(old); at >= 0; at = text.indexOf(old, at + old.length))
    length += replacement.length - old.length;
  checkTextLength(length);
  return text.replaceAll(old, () => replacement);
}

function translate(text: string, from: string, to: string): string {
  const olds = [...from];
  const news = [...to];
  if (olds.length !== news.length)
    throw new DataError(`TRANSLATE needs as many new characters as old, not ${news.length} for ${olds.length}.`);
  // They are reversed, so that the first of a repeated character counts.
  const newOf = new Map(olds.map((old, index) => [old, news[index]] as const).reverse());
  return bounded(bounded(text).replace(/./gsu, (old) => newOf.get(old) ?? old));
}

function substring(text: string, start: number, length: number): string {
  return text.substring(start - 1, start - 1 + length);
}

function stuff(text: string, start: number, length: number, insert: string): string {
  const at = Math.max(start, 1) - 1;
  return at >= text.length ? '' : join([text.slice(0, at), insert, text.slice(at + length)], '');
}

/** A query mostly asks for the pattern it asked for last. */
let latest = { pattern: '', locate: likeLocator('') };

function patternIndex(pattern: string, text: string): number {
  if (pattern !== latest.pattern) latest = { pattern, locate: likeLocator(pattern) };
  return latest.locate(text) + 1;
}

export const TEXT_FUNCTIONS: readonly ScalarFunction[] = [
  ofText('LEN', (text) => trimEnd(text, BLANK).length),
  ofText('LOWER', (text) => bounded(bounded(text).toLowerCase())),
  ofText('UPPER', (text) => bounded(bounded(text).toUpperCase())),
  ofText('REVERSE', (text) => [...bounded(text)].reverse().join('')),
  ofText('TRIM', (text) => trimEnd(trimStart(text))),
  ofText('LTRIM', trimStart),
  ofText('RTRIM', trimEnd),
  ofText('UNICODE', (text) => text.codePointAt(0) ?? null),
  scalar('NCHAR', 1, ([value]) => {
    const code = toWhole(value);
    return code >= 0 && code <= CODE_POINT_MAX ? String.fromCodePoint(code) : null;
  }),
  scalar('LEFT', 2, ([text, length]) => toText(text).slice(0, toLength(length))),
  scalar('RIGHT', 2, ([text, length]) => toText(text).substring(toText(text).length - toLength(length))),
  scalar('SUBSTRING', 3, ([text, start, length]) => substring(toText(text), toWhole(start), toLength(length))),
  scalar('CHARINDEX', [2, 3], ([sought, text, start = 1]: [Present, Present, Present?]) =>
    sought === '' ? 0 : toText(text).indexOf(toText(sought), toWhole(start) - 1) + 1,
  ),
  scalar('PATINDEX', 2, ([pattern, text], { locale }) =>
    locale.ignoreCase
      ? patternIndex(toText(pattern).toLowerCase(), toText(text).toLowerCase())
      : patternIndex(toText(pattern), toText(text)),
  ),
  { name: 'CONCAT', arity: [1, Infinity], takesNull: true, call: (values) => join(values, '') },
  {
    name: 'CONCAT_WS',
    arity: [2, Infinity],
    takesNull: true,
    call: ([separator, ...values]) => join(values, toText(separator ?? '')),
  },
  scalar('REPLACE', 3, ([text, old, replacement]) => replace(toText(text), toText(old), toText(replacement))),
  scalar('TRANSLATE', 3, ([text, from, to]) => translate(toText(text), toText(from), toText(to))),
  scalar('STUFF', 4, ([text, start, length, insert]) =>
    stuff(toText(text), toWhole(start), toLength(length), toText(insert)),
  ),
  scalar('REPLICATE', 2, ([text, count]) => replicate(toText(text), toWhole(count))),
  scalar('SPACE', 1, ([count]) => replicate(' ', toWhole(count))),
];
