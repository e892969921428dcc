import type { QueryNote } from '#core/api';
import { didYouMean, lastOf, plainText, TidegateError, type Blame } from '#core/base';

/** This is where something stands in the query's text. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Both count from 1. */
export interface Place {
  readonly line: number;
  readonly column: number;
}

export class QueryError extends TidegateError {
  constructor(
    readonly place: Place,
    problem: string,
    excerpt: string,
    remedy?: string,
    blame?: Blame,
  ) {
    super('query.invalid', `Line ${place.line}, column ${place.column}: ${problem}\n${excerpt}`, remedy, blame);
  }
}

const SHOWN_AROUND = 60;
const MAX_NOTES = 100;

/** This holds a query as it was typed, and what there is to say about places in it. */
export class QueryText {
  readonly notes: QueryNote[] = [];

  constructor(readonly text: string) {}

  of({ start, end }: Span): string {
    return this.text.slice(start, end);
  }

  placeOf({ start }: Span): Place {
    const lines = this.text.slice(0, start).split(/\r\n|\n|\r/);
    return { line: lines.length, column: lastOf(lines).length + 1 };
  }

  error(span: Span, problem: string, remedy?: string, blame?: Blame): QueryError {
    const place = this.placeOf(span);
    const from = span.start - Math.min(place.column - 1, SHOWN_AROUND);
    const shown = (start: number, end: number) =>
      plainText(
        this.text
          .slice(start, end)
          .replace(/[\r\n].*/s, '')
          .replaceAll('\t', ' '),
      );
    const marked = shown(span.start, Math.min(span.end, span.start + SHOWN_AROUND));
    const caret = ' '.repeat(shown(from, span.start).length) + '^'.repeat(marked.length || 1);
    return new QueryError(
      place,
      plainText(problem, 1000),
      `  ${shown(from, span.start + SHOWN_AROUND)}\n  ${caret}`,
      remedy,
      blame,
    );
  }

  note(kind: QueryNote['kind'], span: Span, message: string): void {
    if (this.notes.length === MAX_NOTES) return;
    const note = { kind, ...this.placeOf(span), message: plainText(message, 1000) };
    if (!this.notes.some((other) => JSON.stringify(other) === JSON.stringify(note))) this.notes.push(note);
  }
}

/** Gives a hint to append to a sentence. Letter case does not count in SQL. */
export function suggestion(typed: string, known: readonly string[]): string {
  const spellings = new Map(known.map((name) => [name.toLowerCase(), name]));
  const near = didYouMean(typed.toLowerCase().slice(0, 200), [...spellings.keys()]);
  return near ? ` ${near.replace(/(?<=").*(?=")/s, (name) => spellings.get(name) ?? name)}` : '';
}
