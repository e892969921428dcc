import { errorText, must } from '#core/base';
import { parseExactEvent } from '#core/scanner';
import {
  oversized,
  textOf,
  unreadable,
  type EventFile,
  type FileEvent,
  type FileEvents,
  type Reading,
} from './event-file.js';

interface Piece {
  readonly line: number;
  readonly text: string;
}

interface Splitter {
  push(text: string): Piece[];
  end(): Piece[];
  /** This is the piece that has begun and not ended. */
  readonly open: Piece;
}

/** This matches a comment, or the fence of a code block that was copied along. */
export const NO_EVENT = /^\s*(\/\/|```|$)/;

/** Gives the elements of JSON arrays, and any values outside them. For JSON Lines, a broken line spoils no other. */
export async function* jsonEvents(
  file: EventFile,
  reading: Reading,
  read = (text: string) => parseExactEvent(Buffer.from(text), reading.maxJsonDepth, 'The event'),
): FileEvents {
  const splitter: Splitter = file.format === 'json-lines' ? new LineSplitter() : new ValueSplitter();
  const parseAll = (pieces: Piece[]) =>
    pieces.filter(({ text }) => !NO_EVENT.test(text)).map((piece) => parse(piece, reading, read));
  for await (const text of textOf(file, reading)) {
    yield parseAll(splitter.push(text));
    if (splitter.open.text.length > reading.maxMessageBytes) throw oversized(splitter.open.line, reading);
  }
  yield parseAll(splitter.end());
}

function parse({ line, text }: Piece, reading: Reading, read: (text: string) => unknown): FileEvent {
  if (Buffer.byteLength(text) > reading.maxMessageBytes) throw oversized(line, reading);
  try {
    return { line, value: read(text) };
  } catch (error) {
    return { line, value: text, fault: errorText(error) };
  }
}

class LineSplitter implements Splitter {
  open = { line: 1, text: '' };

  push(text: string): Piece[] {
    // A carriage return at the very end may be half of a line ending.
    const lines = (this.open.text + text).split(/\r\n|\n|\r(?!$)/);
    const pieces = lines.map((text, index) => ({ line: this.open.line + index, text }));
    this.open = must(pieces.pop(), 'any text splits into a line or more');
    return pieces;
  }

  end(): Piece[] {
    return [this.open];
  }
}

class ValueSplitter implements Splitter {
  open = { line: 0, text: '' };
  #line = 1;
  #isInArray = false;
  /** `bare` is any value but an object or array, and stray text. */
  #piece: 'none' | 'bracketed' | 'bare' = 'none';
  #depth = 0;
  #quote: 'outside' | 'inside' | 'escape' = 'outside';

  push(text: string): Piece[] {
    const pieces: Piece[] = [];
    let start = 0;
    const cut = (end: number) => {
      pieces.push({ line: this.open.line, text: this.open.text + text.slice(start, end) });
      this.open = { line: 0, text: '' };
      this.#piece = 'none';
    };
    for (let at = 0; at < text.length; at++) {
      const char = text.charAt(at);
      if (this.#piece === 'bare' && this.#endsBare(char)) cut(at);
      if (this.#piece === 'none' && this.#begins(char)) start = at;
      if (this.#piece !== 'none' && this.#closes(char)) cut(at + 1);
      if (char === '\n') this.#line++;
    }
    if (this.#piece !== 'none') this.open.text += text.slice(start);
    return pieces;
  }

  end(): Piece[] {
    if (this.#piece === 'bracketed')
      throw unreadable(`The object that begins at line ${this.open.line} is never closed.`);
    if (this.#isInArray) throw unreadable('The array is never closed.', 'Is the file cut short?');
    return [this.open];
  }

  #begins(char: string): boolean {
    if (char <= ' ' || char === ',') return false;
    if (char === (this.#isInArray ? ']' : '[')) {
      this.#isInArray = !this.#isInArray;
      return false;
    }
    this.#piece = char === '{' || char === '[' ? 'bracketed' : 'bare';
    this.#quote = 'outside';
    this.open.line = this.#line;
    return true;
  }

  #endsBare(char: string): boolean {
    return char === '\n' || char === '\r' || (this.#isInArray && this.#quote === 'outside' && ',]'.includes(char));
  }

  #closes(char: string): boolean {
    if (this.#quote === 'escape') this.#quote = 'inside';
    else if (this.#quote === 'inside') this.#quote = char === '"' ? 'outside' : char === '\\' ? 'escape' : 'inside';
    else if (char === '"') this.#quote = 'inside';
    else if (this.#piece === 'bare') return false;
    else if (char === '{' || char === '[') this.#depth++;
    else if (char === '}' || char === ']') return --this.#depth === 0;
    return false;
  }
}
