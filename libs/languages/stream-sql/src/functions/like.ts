import { lastOf } from '#core/base';
import { DataError } from '../values/data-error.js';

/** This is T-SQL's limit. A match costs at most the text's length times the pattern's. */
const PATTERN_LENGTH_MAX = 8000;
const TOKEN = /\[\^?[^\]]+\]|./gs;

/** This lies between two `%`. Its length is fixed, so its first match is the best, and no choice is ever undone. */
interface Piece {
  readonly length: number;
  isAt(text: string, at: number): boolean;
  find(text: string, from: number): number;
}

export function likeMatcher(pattern: string, ignoreCase: boolean): (text: string) => boolean {
  if (ignoreCase) {
    const matches = likeMatcher(pattern.toLowerCase(), false);
    return (text) => matches(text.toLowerCase());
  }
  const [, before, literal, after] = /^(%?)([^%_[]*)(%?)$/.exec(pattern) ?? [];
  if (literal === undefined) {
    const locate = likeLocator(pattern);
    return (text) => locate(text) >= 0;
  }
  if (before) return after ? (text) => text.includes(literal) : (text) => text.endsWith(literal);
  return after ? (text) => text.startsWith(literal) : (text) => text === literal;
}

/** Gives the index at which the pattern starts to match once past its leading `%`, or -1. */
export function likeLocator(pattern: string): (text: string) => number {
  const [first, ...middle] = piecesOf(pattern) as [Piece, ...Piece[]];
  const last = middle.pop();
  if (!last) return (text) => (text.length === first.length && first.isAt(text, 0) ? 0 : -1);
  return (text) => {
    const end = text.length - last.length;
    if (end < first.length || !first.isAt(text, 0) || !last.isAt(text, end)) return -1;
    let start = first.length > 0 ? 0 : undefined;
    let from = first.length;
    for (const piece of middle) {
      const at = piece.find(text, from);
      from = at + piece.length;
      if (at < 0 || from > end) return -1;
      start ??= at;
    }
    return start ?? (last.length > 0 ? end : 0);
  };
}

function piecesOf(pattern: string): Piece[] {
  if (pattern.length > PATTERN_LENGTH_MAX)
    throw new DataError(`The pattern is longer than the limit of ${PATTERN_LENGTH_MAX} characters.`);
  const pieces: string[][] = [[]];
  for (const token of pattern.match(TOKEN) ?? []) {
    if (token !== '%') lastOf(pieces).push(token);
    else if (pieces.length === 1 || lastOf(pieces).length > 0) pieces.push([]);
  }
  return pieces.map(pieceOf);
}

function pieceOf(tokens: readonly string[]): Piece {
  const { length } = tokens;
  if (tokens.every((token) => token.length === 1 && token !== '_')) {
    const literal = tokens.join('');
    return { length, isAt: (text, at) => text.startsWith(literal, at), find: (text, at) => text.indexOf(literal, at) };
  }
  const source = tokens.map(expressionOf).join('');
  const here = new RegExp(source, 'sy');
  const onwards = new RegExp(source, 'sg');
  const search = (expression: RegExp, text: string, from: number) => {
    expression.lastIndex = from;
    return expression.test(text) ? expression.lastIndex - length : -1;
  };
  return { length, isAt: (text, at) => search(here, text, at) >= 0, find: (text, at) => search(onwards, text, at) };
}

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

function expressionOf(token: string): string {
  if (token.length === 1) return token === '_' ? '.' : escaped(token);
  const isNegated = token[1] === '^' && token.length > 3;
  const ranges = token
    .slice(isNegated ? 2 : 1, -1)
    .replace(/(.)(?:-(.))?/gs, (_, from: string, to: string = from) =>
      from <= to ? `${escaped(from)}-${escaped(to)}` : '',
    );
  return `[${isNegated ? '^' : ''}${ranges}]`;
}
