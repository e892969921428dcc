import { plainText } from '#core/base';
import { suggestion, TokenReader, type KeyedToken, type QueryError, type QueryText } from '#languages/syntax';
import type { Name } from './tree.js';

export interface Token extends Name, KeyedToken {
  /** `bracketed` is [name], `quoted` is "name", and `string` is 'text'. */
  readonly kind: 'word' | 'bracketed' | 'quoted' | 'string' | 'number' | 'symbol' | 'end';
}

const SPACE = /\s+|--[^\r\n]*/y;
const PLAIN = [
  ['number', /(?:\d+\.?\d*|(?<![\p{L}\p{N}_\])])\.\d+)(?:e[+-]?\d+)?(?![\p{L}_])/iuy],
  ['word', /[\p{L}_][\p{L}\p{M}\p{N}_$#@]*/uy],
  ['symbol', /<>|<=|>=|![=<>]|==|\|\||[-+*/%&|^~=<>(),.;{}?]/y],
] as const;
const ENCLOSED = new Map<string | undefined, readonly [Token['kind'], string]>([
  ["'", ['string', "'"]],
  ['"', ['quoted', '"']],
  ['[', ['bracketed', ']']],
]);

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

function commentEnd(query: QueryText, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  for (let depth = 0, mark; (mark = marks.exec(query.text));) {
    if ((depth += mark[0] === '/*' ? 1 : -1) === 0) return marks.lastIndex;
  }
  throw query.error({ start, end: start + 2 }, 'This comment is never closed.');
}

function tokenAt(query: QueryText, start: number): Token {
  const { text } = query;
  const opening = /^n'$/i.test(text.slice(start, start + 2)) ? start + 1 : start;
  const [kind, mark] = ENCLOSED.get(text[opening]) ?? [];
  if (kind && mark) {
    let end = text.indexOf(mark, opening + 1);
    while (end > 0 && text[end + 1] === mark) end = text.indexOf(mark, end + 2);
    if (end < 0) throw query.error({ start, end: start + 1 }, `This ${text[opening]} is never closed.`);
    return {
      kind,
      key: '',
      text: text.slice(opening + 1, end).replaceAll(mark + mark, mark),
      span: { start, end: end + 1 },
    };
  }
  for (const [kind, pattern] of PLAIN) {
    const found = matchAt(pattern, text, start);
    if (found) return { kind, key: found.toUpperCase(), text: found, span: { start, end: start + found.length } };
  }
  const hint = /[‘’“”`]/.test(text[start]!)
    ? "Text goes in plain quotes, as in 'on'."
    : 'An unusual name goes in [brackets].';
  throw query.error({ start, end: start + 1 }, `Unexpected ${String.fromCodePoint(text.codePointAt(start)!)}. ${hint}`);
}

function tokenize(query: QueryText): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < query.text.length;) {
    const space = matchAt(SPACE, query.text, at);
    if (space) at += space.length;
    else if (query.text.startsWith('/*', at)) at = commentEnd(query, at);
    else at = tokens[tokens.push(tokenAt(query, at)) - 1]!.span.end;
  }
  const end = tokens.at(-1)?.span.end ?? 0;
  return [...tokens, { kind: 'end', key: '', text: '', span: { start: end, end } }];
}

/** Few, since fields are called `time`, `type`, `count` and `offset`. */
const RESERVED = new Set(
  `SELECT INTO FROM WHERE HAVING UNION JOIN ON AS WITH AND OR NOT IN IS LIKE BETWEEN CASE WHEN THEN ELSE NULL OVER
   MATCH_RECOGNIZE EXCEPT INTERSECT`.split(/\s+/),
);
const CLAUSES = ['SELECT', 'INTO', 'FROM', 'WHERE', 'GROUP', 'HAVING', 'UNION', 'JOIN', 'TIMESTAMP', 'PARTITION'];

export class Tokens extends TokenReader<Token> {
  constructor(query: QueryText, maxDepth: number) {
    super(query, tokenize(query), {
      maxDepth,
      refusal: `The query is nested deeper than the limit of ${maxDepth} levels.`,
    });
  }

  get seesName(): boolean {
    const { kind, key } = this.peek();
    return kind === 'bracketed' || kind === 'quoted' || (kind === 'word' && !RESERVED.has(key));
  }

  name(what: string): Name {
    if (!this.seesName) throw this.unexpected(what);
    return this.take();
  }

  unexpected(expected: string): QueryError {
    const { kind, span } = this.peek();
    const found = kind === 'end' ? 'the end of the query' : plainText(this.query.of(span), 40);
    // A keyword with a slip in it is taken for an alias, so the fault shows one word later.
    const slips = [this.peek(), this.peek(-1)].filter(
      ({ kind, key }) => kind === 'word' && key.length > 3 && !CLAUSES.includes(key),
    );
    const near = (key: string) =>
      CLAUSES.filter((clause) => clause[0] === key[0] && Math.abs(clause.length - key.length) < 2);
    const hint = slips.map(({ key }) => suggestion(key, near(key))).find(Boolean) ?? '';
    return this.refuse(`Expected ${expected}, not ${found}.${hint}`);
  }
}
