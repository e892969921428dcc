import { plainText, type TidegateError } from '#core/base';
import { matchAt, matchToken, suggestion, TokenReader, type QueryText, type Token } from '#languages/syntax';
import type { Name } from './tree.js';

/** `bracketed` is [name], `quoted` is "name", and `string` is 'text'. */
type Kind = 'word' | 'bracketed' | 'quoted' | 'string' | 'number' | 'symbol';

const SPACE = /\s+|--[^\r\n]*/y;
const PLAIN = [
  ['number', /(?:\d+\.?\d*|(?<![\p{L}\p{N}_\])])\.\d+)(?:e[+-]?\d+)?(?![\p{L}_])/iuy],
  ['word', /[\p{L}_][\p{L}\p{M}\p{N}_$#@]*/uy],
  ['symbol', /<>|<=|>=|![=<>]|==|\|\||[-+*/%&|^~=<>(),.;{}?]/y],
] as const;
const ENCLOSED = new Map<string | undefined, readonly [Kind, string]>([
  ["'", ['string', "'"]],
  ['"', ['quoted', '"']],
  ['[', ['bracketed', ']']],
]);

function commentEnd(query: QueryText, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let depth = 0;
  for (let mark; (mark = marks.exec(query.text));) {
    if ((depth += mark[0] === '/*' ? 1 : -1) === 0) return marks.lastIndex;
  }
  throw query.error({ start, end: start + 2 }, 'This comment is never closed.');
}

/** They are few, since fields are called `time`, `type`, `count` and `offset`. */
const RESERVED = new Set(
  `SELECT INTO FROM WHERE HAVING UNION JOIN ON AS WITH AND OR NOT IN IS LIKE BETWEEN CASE WHEN THEN ELSE NULL OVER
   MATCH_RECOGNIZE EXCEPT INTERSECT`.split(/\s+/),
);
const CLAUSES = ['SELECT', 'INTO', 'FROM', 'WHERE', 'GROUP', 'HAVING', 'UNION', 'JOIN', 'TIMESTAMP', 'PARTITION'];

export class Tokens extends TokenReader<Kind> {
  constructor(query: QueryText, maxDepth: number) {
    super(query, maxDepth);
    // An unclosed quote explains more than the faults that follow from it, so all is scanned first.
    this.peek(Infinity);
  }

  get seesName(): boolean {
    const { kind, key } = this.peek();
    return kind === 'bracketed' || kind === 'quoted' || (kind === 'word' && !RESERVED.has(key));
  }

  name(what: string): Name {
    if (!this.seesName) throw this.unexpected(what);
    return this.take();
  }

  unexpected(expected: string): TidegateError {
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

  protected tooDeep(): TidegateError {
    return this.refuse(`The query is nested deeper than the limit of ${this.maxDepth} levels.`);
  }

  protected override afterSpace(at: number): number {
    const { query } = this;
    for (;;) {
      const end = query.text.startsWith('/*', at) ? commentEnd(query, at) : at + matchAt(SPACE, query.text, at).length;
      if (end === at) return at;
      at = end;
    }
  }

  protected tokenAt(start: number): Token<Kind> {
    const { text } = this.query;
    const refuse = (problem: string) => this.query.error({ start, end: start + 1 }, problem);
    const opening = /^n'$/i.test(text.slice(start, start + 2)) ? start + 1 : start;
    const [kind, mark] = ENCLOSED.get(text[opening]) ?? [];
    if (kind && mark) {
      let end = text.indexOf(mark, opening + 1);
      while (end > 0 && text[end + 1] === mark) end = text.indexOf(mark, end + 2);
      if (end < 0) throw refuse(`This ${text[opening]} is never closed.`);
      const inner = text.slice(opening + 1, end).replaceAll(mark + mark, mark);
      return { kind, key: '', text: inner, span: { start, end: end + 1 } };
    }
    const token = matchToken(PLAIN, this.query, start);
    if (token) return token;
    const found = matchAt(/./suy, text, start);
    const hint = /[‘’“”`]/.test(found)
      ? "Text goes in plain quotes, as in 'on'."
      : 'An unusual name goes in [brackets].';
    throw refuse(`Unexpected ${found}. ${hint}`);
  }
}
