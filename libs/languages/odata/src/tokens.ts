import { plainText, type TidegateError } from '#core/base';
import { matchAt, matchToken, QueryText, TokenReader, type Token } from '#languages/syntax';
import { invalidQuery } from './model.js';
import { UNSUPPORTED_TEXTS } from './unsupported.js';

const PATTERNS = [
  ['time', /\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+ ]\d\d:\d\d)?/iy],
  ['day', /\d{4}-\d\d-\d\d/y],
  ['timeOfDay', /\d\d?:\d\d(?::\d\d(?:\.\d+)?)?/y],
  ['number', /[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?[mldf]?(?![\p{L}\d])/iuy],
  ['duration', /duration'[^']*'/iy],
  ['string', /'(?:[^']|'')*'(?!')/y],
  ['word', /\$?[\p{L}_][\p{L}\p{Nd}\p{Mn}\p{Mc}_]*/uy],
  ['symbol', /[(),/:*-]/y],
] as const;
type Kind = (typeof PATTERNS)[number][0];

/** The character at which reading stops picks the hint. */
const HINTS = [
  ['"‘’“”', " Strings go in 'single quotes'."],
  ['=<>!', ' Compare with eq, ne, gt, ge, lt or le.'],
  ['&|', ' Join conditions with and and or.'],
  ['.', " A group's member is Group/Member, and a number has digits on both sides of its point."],
] as const;

/** Reads the value of one query option. Its keys are in lower case, as OData writes its words. */
export class Tokens extends TokenReader<Kind> {
  constructor(
    private readonly option: string,
    value: string,
    maxDepth: number,
  ) {
    super(new QueryText(value), maxDepth);
  }

  override expect(key: string): void {
    if (!this.skip(key)) throw this.unexpected(`"${key}"`);
  }

  name(): string {
    if (this.peek().kind !== 'word') throw this.unexpected('a name');
    return this.take().text;
  }

  /** Reads the whole value. */
  all<Result>(read: (tokens: Tokens) => Result): Result {
    const result = read(this);
    if (this.peek().kind !== 'end') throw this.unexpected('an operator or the end');
    return result;
  }

  unexpected(wanted: string): TidegateError {
    const { kind, text } = this.peek();
    return this.refuse(`Expected ${wanted}, not ${kind === 'end' ? 'the end' : `"${plainText(text, 40)}"`}.`);
  }

  override refuse(problem: string, at = this.peek().span.start): TidegateError {
    return invalidQuery(`${this.option}, at character ${at + 1}: ${problem}`);
  }

  protected tooDeep(): TidegateError {
    return invalidQuery(`${this.option} is nested deeper than the limit of ${this.maxDepth} levels.`);
  }

  protected tokenAt(start: number): Token<Kind> {
    const { text } = this.query;
    for (const [pattern, why] of UNSUPPORTED_TEXTS) if (matchAt(pattern, text, start)) throw this.refuse(why, start);
    const token = matchToken(PATTERNS, this.query, start);
    if (token) return { ...token, key: token.text.toLowerCase() };
    if (text[start] === "'") throw this.refuse("This string is never closed. Inside a string, write ' as ''.", start);
    const hint = HINTS.find(([signs]) => signs.includes(text.charAt(start)))?.[1] ?? '';
    throw this.refuse(`"${plainText(text.slice(start), 20)}" cannot be read.${hint}`, start);
  }
}
