import { plainText, TidegateError } from '#core/base';
import { matchAt, matchToken, QueryText, TokenReader, type QueryLimits, type Token } from '#languages/syntax';

/** An `escaped` token is a name in [[double brackets]]. */
type Kind = (typeof PATTERNS)[number][0];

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

/** Stream SQL's tokens do not fit: there `[` begins a name, and `\` escapes nothing. */
export class Tokens extends TokenReader<Kind> {
  constructor(written: string, { maxQueryBytes, maxQueryDepth }: QueryLimits) {
    const bytes = Buffer.byteLength(written);
    if (bytes > maxQueryBytes) {
      throw new TidegateError(
        'query.too_large',
        `The text has ${bytes} bytes, and the limit is ${maxQueryBytes} (TIDEGATE_MAX_QUERY_BYTES).`,
      );
    }
    super(new QueryText(written), maxQueryDepth);
    // An unclosed quote explains more than the faults that follow from it, so all is scanned first.
    this.peek(Infinity);
  }

  unexpected(expected: string): TidegateError {
    const { kind, key, span } = this.peek();
    // An error in Azure's shape cannot carry a semicolon.
    const found = kind === 'end' ? 'the end' : key === ';' ? 'a semicolon' : plainText(this.query.of(span), 40);
    return this.refuse(`Expected ${expected}, not ${found}.`);
  }

  protected tooDeep(): TidegateError {
    return this.refuse(`This is nested deeper than the limit of ${this.maxDepth} levels (TIDEGATE_MAX_QUERY_DEPTH).`);
  }

  protected tokenAt(start: number, previous: Token | undefined): Token<Kind> {
    const { query } = this;
    const token = matchToken<Kind>(previous?.key === '.' ? [MEMBER, ...PATTERNS] : PATTERNS, query, start);
    if (!token) {
      const found = matchAt(/./suy, query.text, start);
      const hint = 'Text goes in plain quotes, and an unusual name in [[double brackets]].';
      const problem = /['"]/.test(found) ? `This ${found} is never closed.` : `Unexpected ${found}. ${hint}`;
      throw query.error({ start, end: start + 1 }, problem);
    }
    if (token.kind !== 'string' && token.kind !== 'escaped') return token;
    const text = token.kind === 'string' ? unquoted(token.text) : token.text.slice(2, -2);
    if (text.includes('\0') || !text.isWellFormed())
      throw query.error(token.span, 'Text may not hold a zero character or half a surrogate pair.');
    return { ...token, text, key: '' };
  }
}
