import { plainText, type TidegateError } from '#core/base';
import { invalidQuery } from './model.js';
import { UNSUPPORTED_TEXTS } from './unsupported.js';

const PATTERNS = {
  time: /\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+ ]\d\d:\d\d)?/iy,
  day: /\d{4}-\d\d-\d\d/y,
  timeOfDay: /\d\d?:\d\d(?::\d\d(?:\.\d+)?)?/y,
  number: /[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?[mldf]?(?![\p{L}\d])/iuy,
  duration: /duration'[^']*'/iy,
  string: /'(?:[^']|'')*'(?!')/y,
  word: /\$?[\p{L}_][\p{L}\p{Nd}\p{Mn}\p{Mc}_]*/uy,
  sign: /[(),/:*-]/y,
};

/** By the character at which reading stops. */
const HINTS = [
  ['"‘’“”', " Strings go in 'single quotes'."],
  ['=<>!', ' Compare with eq, ne, gt, ge, lt or le.'],
  ['&|', ' Join conditions with and and or.'],
  ['.', " A group's member is Group/Member, and a number has digits on both sides of its point."],
] as const;

export interface Token {
  readonly kind: keyof typeof PATTERNS | 'end';
  readonly text: string;
  readonly at: number;
}

/** The value of one query option, read from left to right. */
export class Tokens {
  current: Token;
  #depth = 0;

  constructor(
    private readonly option: string,
    private readonly source: string,
    private readonly maxDepth: number,
  ) {
    this.current = this.#scan(0);
  }

  take(): Token {
    const taken = this.current;
    this.current = this.#scan(taken.at + taken.text.length);
    return taken;
  }

  /** Takes the word or sign if it is next. Words may be in any letter case. */
  skip(text: string): boolean {
    return this.current.text.toLowerCase() === text && Boolean(this.take());
  }

  expect(text: string): void {
    if (!this.skip(text)) throw this.unexpected(`"${text}"`);
  }

  name(): string {
    if (this.current.kind !== 'word') throw this.unexpected('a name');
    return this.take().text;
  }

  separated<Item>(separator: string, read: () => Item): Item[] {
    const items = [read()];
    while (this.skip(separator)) items.push(read());
    return items;
  }

  nested<Result>(read: () => Result): Result {
    if (++this.#depth > this.maxDepth)
      throw invalidQuery(`${this.option} is nested deeper than the limit of ${this.maxDepth} levels.`);
    const result = read();
    this.#depth--;
    return result;
  }

  inParentheses<Result>(read: () => Result): Result {
    this.expect('(');
    const result = this.nested(read);
    this.expect(')');
    return result;
  }

  /** Reads the whole value. */
  all<Result>(read: (tokens: Tokens) => Result): Result {
    const result = read(this);
    if (this.current.kind !== 'end') throw this.unexpected('an operator or the end');
    return result;
  }

  unexpected(wanted: string): TidegateError {
    const { kind, text, at } = this.current;
    return this.#fault(at, `Expected ${wanted}, not ${kind === 'end' ? 'the end' : `"${plainText(text, 40)}"`}.`);
  }

  #scan(from: number): Token {
    let at = from;
    while (/\s/.test(this.source[at] ?? '')) at++;
    if (at === this.source.length) return { kind: 'end', text: '', at };
    for (const [pattern, why] of UNSUPPORTED_TEXTS) {
      pattern.lastIndex = at;
      if (pattern.test(this.source)) throw this.#fault(at, why);
    }
    for (const [kind, pattern] of Object.entries(PATTERNS)) {
      pattern.lastIndex = at;
      const text = pattern.exec(this.source)?.[0];
      if (text) return { kind: kind as Token['kind'], text, at };
    }
    const char = this.source[at]!;
    if (char === "'") throw this.#fault(at, "This string is never closed. Inside a string, write ' as ''.");
    const hint = HINTS.find(([signs]) => signs.includes(char))?.[1] ?? '';
    throw this.#fault(at, `"${plainText(this.source.slice(at), 20)}" cannot be read.${hint}`);
  }

  #fault(at: number, message: string): TidegateError {
    return invalidQuery(`${this.option}, at character ${at + 1}: ${message}`);
  }
}
