import { plainText, TidegateError } from '#core/base';
import { QueryText, TokenReader, type KeyedToken, type QueryError } from '#languages/syntax';

export interface QueryLimits {
  readonly maxQueryBytes: number;
  readonly maxQueryDepth: number;
}

export interface Token extends KeyedToken {
  /** `escaped` is [[name]]. */
  readonly kind: 'word' | 'escaped' | 'string' | 'number' | 'symbol' | 'end';
  readonly text: string;
}

const SPACE = /\s*/y;
const MEMBER = ['word', /[\p{L}_$][\p{L}\p{M}\p{N}_$]*/uy] as const;
const PATTERNS = [
  // A path may begin with a name such as $dt-subject.
  ['word', /[\p{L}_$](?:[\p{L}\p{M}\p{N}_$]|-(?=\p{L}))*/uy],
  ['number', /0x[\da-f]+|\d+(?:\.\d+)?(?:e[+-]?\d+)?/iy],
  ['string', /'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.)*"/sy],
  ['escaped', /\[\[[^\]]+\]\]/y],
  ['symbol', /<>|[<>!=]=|[-+*/%=<>(),.;[\]]/y],
] as const;
const ESCAPES = new Map(Object.entries({ b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' }));

function unquoted(written: string): string {
  const escape = written[0] === "'" ? /\\(u[\da-f]{4}|.)|''/gis : /\\(u[\da-f]{4}|.)/gis;
  return written
    .slice(1, -1)
    .replace(escape, (_, code: string = "'") =>
      code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : (ESCAPES.get(code) ?? code),
    );
}

function tokenAt(query: QueryText, start: number, isMember: boolean): Token {
  for (const [kind, pattern] of isMember ? [MEMBER, ...PATTERNS] : PATTERNS) {
    pattern.lastIndex = start;
    const written = pattern.exec(query.text)?.[0];
    if (!written) continue;
    const span = { start, end: start + written.length };
    const text = kind === 'string' ? unquoted(written) : kind === 'escaped' ? written.slice(2, -2) : written;
    if (text.includes('\0') || !text.isWellFormed())
      throw query.error(span, 'Text may not hold a zero character or half a surrogate pair.');
    return { kind, text, key: kind === 'word' || kind === 'symbol' ? written.toUpperCase() : '', span };
  }
  const found = String.fromCodePoint(query.text.codePointAt(start)!);
  throw query.error(
    { start, end: start + 1 },
    /['"]/.test(found)
      ? `This ${found} is never closed.`
      : `Unexpected ${found}. Text goes in plain quotes, and an unusual name in [[double brackets]].`,
  );
}

function tokenize(query: QueryText): Token[] {
  const tokens: Token[] = [];
  for (;;) {
    const last = tokens.at(-1);
    const end = (SPACE.lastIndex = last?.span.end ?? 0);
    const start = end + SPACE.exec(query.text)![0].length;
    if (start === query.text.length) return [...tokens, { kind: 'end', text: '', key: '', span: { start: end, end } }];
    tokens.push(tokenAt(query, start, last?.key === '.'));
  }
}

/** Stream SQL's tokens do not fit: there `[` begins a name, and `\` escapes nothing. */
export class Tokens extends TokenReader<Token> {
  constructor(written: string, { maxQueryBytes, maxQueryDepth: maxDepth }: QueryLimits) {
    const bytes = Buffer.byteLength(written);
    if (bytes > maxQueryBytes) {
      throw new TidegateError(
        'query.too_large',
        `The text has ${bytes} bytes, and the limit is ${maxQueryBytes} (TIDEGATE_MAX_QUERY_BYTES).`,
      );
    }
    const query = new QueryText(written);
    const refusal = `This is nested deeper than the limit of ${maxDepth} levels (TIDEGATE_MAX_QUERY_DEPTH).`;
    super(query, tokenize(query), { maxDepth, refusal });
  }

  unexpected(expected: string): QueryError {
    const { kind, key, span } = this.peek();
    // An error in Azure's shape cannot carry a semicolon.
    const found = kind === 'end' ? 'the end' : key === ';' ? 'a semicolon' : plainText(this.query.of(span), 40);
    return this.refuse(`Expected ${expected}, not ${found}.`);
  }
}
