import type { QueryError, QueryText, Span } from './query-text.js';

export interface KeyedToken {
  /** A word in capitals, or a symbol. Anything else has none, so that it never passes for a keyword. */
  readonly key: string;
  readonly span: Span;
}

/** A parser's place in a query. Each language brings its own tokens, the last of which stands for the end. */
export abstract class TokenReader<Token extends KeyedToken> {
  #at = 0;
  #depth = 0;

  constructor(
    readonly query: QueryText,
    private readonly all: readonly Token[],
    private readonly nesting: { readonly maxDepth: number; readonly refusal: string },
  ) {}

  abstract unexpected(expected: string): QueryError;

  peek(ahead = 0): Token {
    return this.all[this.#at + ahead] ?? this.all.at(-1)!;
  }

  take(): Token {
    return this.all[this.#at++]!;
  }

  /** Whether these keywords or symbols come next. */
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

  separated<Item>(separator: string, read: () => Item): Item[] {
    const items = [read()];
    while (this.skip(separator)) items.push(read());
    return items;
  }

  inParentheses<Result>(read: () => Result): Result {
    this.expect('(');
    const result = this.nested(read);
    this.expect(')');
    return result;
  }

  nested<Result>(read: () => Result): Result {
    if (++this.#depth > this.nesting.maxDepth) throw this.refuse(this.nesting.refusal);
    const result = read();
    this.#depth--;
    return result;
  }

  /** From `first` to the last token taken. */
  since(first: { span: Span }): Span {
    return { start: first.span.start, end: this.all[this.#at - 1]!.span.end };
  }

  refuse(problem: string): QueryError {
    return this.query.error(this.peek().span, problem);
  }
}
