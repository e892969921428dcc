import { lastOf, type NonEmpty, type TidegateError } from '#core/base';
import type { QueryText, Span } from './query-text.js';

export interface Token<Kind extends string = string> {
  readonly kind: Kind | 'end';
  readonly text: string;
  /** This is a word in one letter case, or a symbol. Anything else has none, so that it never passes for a keyword. */
  readonly key: string;
  readonly span: Span;
}

export interface QueryLimits {
  readonly maxQueryBytes: number;
  readonly maxQueryDepth: number;
}

/** Gives what a sticky pattern matches at that place, or else empty text. */
export function matchAt(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0] ?? '';
}

/** Gives the token of the first pattern that matches at `start`. Its key is in capitals. */
export function matchToken<Kind extends string>(
  patterns: readonly (readonly [Kind, RegExp])[],
  { text: whole }: QueryText,
  start: number,
): Token<Kind> | undefined {
  for (const [kind, pattern] of patterns) {
    const text = matchAt(pattern, whole, start);
    if (text) return { kind, text, key: text.toUpperCase(), span: { start, end: start + text.length } };
  }
  return undefined;
}

/** This is a parser's place in a query. Each language says what its tokens are, and how it words a fault. */
export abstract class TokenReader<Kind extends string> {
  readonly #scanned: Token<Kind>[] = [];
  #at = 0;
  #depth = 0;

  constructor(
    readonly query: QueryText,
    protected readonly maxDepth: number,
  ) {}

  abstract unexpected(expected: string): TidegateError;
  protected abstract tooDeep(): TidegateError;
  protected abstract tokenAt(start: number, previous: Token<Kind> | undefined): Token<Kind>;

  protected afterSpace(at: number): number {
    return at + matchAt(/\s*/y, this.query.text, at).length;
  }

  /** Tokens are scanned as they are asked for. Past the last one, this gives the end. */
  peek(ahead = 0): Token<Kind> {
    const scanned = this.#scanned;
    while (scanned.length <= Math.max(0, this.#at + ahead) && scanned.at(-1)?.kind !== 'end') {
      const end = scanned.at(-1)?.span.end ?? 0;
      const start = this.afterSpace(end);
      if (start < this.query.text.length) scanned.push(this.tokenAt(start, scanned.at(-1)));
      else scanned.push({ kind: 'end', text: '', key: '', span: { start: end, end } });
    }
    return scanned[this.#at + ahead] ?? lastOf(scanned);
  }

  take(): Token<Kind> {
    const token = this.peek();
    this.#at++;
    return token;
  }

  /** Tells whether these keywords or symbols come next. */
  sees(...keys: string[]): boolean {
    return keys.every((key, ahead) => this.peek(ahead).key === key);
  }

  /** Takes them, if they come next. */
  skip(...keys: string[]): boolean {
    const isThere = this.sees(...keys);
    if (isThere) this.#at += keys.length;
    return isThere;
  }

  expect(...keys: string[]): void {
    for (const key of keys) if (!this.skip(key)) throw this.unexpected(key);
  }

  separated<Item>(separator: string, read: () => Item): NonEmpty<Item> {
    const items: NonEmpty<Item> = [read()];
    while (this.skip(separator)) items.push(read());
    return items;
  }

  /** Reads operands with symbols between them, left to right. `levels` go from the loosest to the tightest. */
  operations<Operator extends string, Node>(
    [symbols, ...tighter]: readonly (readonly Operator[])[],
    readOperand: () => Node,
    combine: (symbol: Operator, left: Node, right: Node) => Node,
  ): Node {
    if (!symbols) return readOperand();
    const read = () => this.operations(tighter, readOperand, combine);
    const extend = (left: Node): Node => {
      const symbol = symbols.find((each) => this.skip(each));
      if (!symbol) return left;
      const node = combine(symbol, left, read());
      // Each operator encloses those before it, so it counts as a level.
      return this.nested(() => extend(node));
    };
    return extend(read());
  }

  inParentheses<Result>(read: () => Result): Result {
    this.expect('(');
    const result = this.nested(read);
    this.expect(')');
    return result;
  }

  nested<Result>(read: () => Result): Result {
    if (++this.#depth > this.maxDepth) throw this.tooDeep();
    const result = read();
    this.#depth--;
    return result;
  }

  /** Gives the span from `first` to the last token taken. */
  since(first: { span: Span }): Span {
    return { start: first.span.start, end: this.peek(-1).span.end };
  }

  refuse(problem: string): TidegateError {
    return this.query.error(this.peek().span, problem);
  }
}
