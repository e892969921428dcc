import { isUtf8 } from 'node:buffer';
import { plainText } from '#core/base';
import { Bytes } from './bytes.js';
import { Kind, type Cells } from './cells.js';
import { currentJson } from './current.js';
import { NO_READING } from './no-reading.js';
import { afterNumber, readNumber } from './numbers.js';
import { afterPlainText } from './plain-text.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const LETTER_E = 0x65;
const LETTER_U = 0x75;
const SPACE = 0x20;
const ESCAPED = new Set(Buffer.from('"\\/bfnrt'));
const HEX_DIGITS = new Set(Buffer.from('0123456789abcdefABCDEF'));
const wordOf = (text: string) => Buffer.from(text).readInt32LE();
const TRUE = wordOf('true');
const NULL = wordOf('null');
const FALS = wordOf('false');
const LONGEST_WORD = 21;

/** The bytes are not JSON, or are nested too deeply. */
export class JsonFault extends Error {}

const json = currentJson();

/**
 * Reads the single values and the white space of one stretch of JSON. Each method gives the place after what it read.
 * Places are those of the current JSON, so a process has one stretch open at a time.
 */
export class JsonSyntax {
  protected source = Bytes.NONE;
  protected start = 0;
  protected end = 0;
  /** A place lies so much further on in the source. */
  protected shift = 0;
  /** Counts the line breaks and the words for no reading that it has met. */
  protected blemishes = 0;
  /** This is the kind of the last text. */
  #textKind: number = Kind.text;
  #isKnownUtf8 = false;

  /** Is told the place in the source of each word for no reading. */
  protected noReading?(start: number, end: number): void;

  protected open(source: Bytes, start: number, end: number): void {
    this.shift = json.load(source, start, end);
    this.source = source;
    this.start = start - this.shift;
    this.end = end - this.shift;
    this.#isKnownUtf8 = false;
  }

  protected codeAt(at: number): number {
    return json.buffer[at]!;
  }

  protected spaces(start: number): number {
    for (let at = start; ; at++) {
      const code = json.buffer[at];
      if (code === 0x0a || code === 0x0d) this.blemishes++;
      else if (code !== SPACE && code !== 0x09) return at;
    }
  }

  /** Reads anything but a record or an array, and notes it if it is given cells. */
  protected single(at: number, cells: Cells | undefined, row: number): number {
    return json.buffer[at] === QUOTE ? this.text(at, afterPlainText(at + 1), cells, row) : this.number(at, cells, row);
  }

  /** Reads a text that is known to be plain ASCII up to `plainEnd`. */
  protected text(start: number, plainEnd: number, cells: Cells | undefined, row: number): number {
    const end = this.#restOfText(start, plainEnd);
    cells?.setBytes(row, this.#textKind, this.source, this.shift + start + 1, this.shift + end);
    return end + 1;
  }

  /** Reads a number, or else a word. */
  protected number(start: number, cells: Cells | undefined, row: number): number {
    const end = afterNumber(start);
    if (end === start) return this.#word(start, cells, row);
    if (cells !== undefined && !readNumber(start, end, cells, row))
      cells.setBytes(row, Kind.longNumber, this.source, this.shift + start, this.shift + end);
    return end;
  }

  protected unexpected(at: number): JsonFault {
    const rest = json.buffer.toString('utf8', at, Math.min(this.end, at + 21));
    const problem = rest ? `unexpected ${plainText(rest, 20)} at position ${at - this.start}` : 'it ends too early';
    return new JsonFault(`The event is not JSON: ${problem}.`);
  }

  /** Gives the place of the closing quote. */
  #restOfText(start: number, from: number): number {
    const { buffer } = json;
    let at = from;
    let bits = 0;
    this.#textKind = Kind.text;
    for (let code; (code = buffer[at]!) !== QUOTE; at = afterPlainText(at)) {
      bits |= code;
      if (code < SPACE) throw this.unexpected(at);
      at = code === BACKSLASH ? this.#escape(at) : at + 1;
    }
    if (bits < 0x80 || (this.#isKnownUtf8 ||= isUtf8(buffer.subarray(this.start, this.end)))) return at;
    if (isUtf8(buffer.subarray(start, at))) return at;
    throw new JsonFault(`The event is not JSON: the text at position ${start - this.start} is not UTF-8.`);
  }

  #escape(at: number): number {
    const { buffer } = json;
    this.#textKind = Kind.escapedText;
    if (ESCAPED.has(buffer[at + 1]!)) return at + 2;
    let digits = 0;
    if (buffer[at + 1] === LETTER_U) while (digits < 4 && HEX_DIGITS.has(buffer[at + 2 + digits]!)) digits++;
    if (digits < 4) throw this.unexpected(at);
    return at + 6;
  }

  /** A word for no reading is NULL, so a broken sensor does not cost the readings beside it. */
  #word(at: number, cells: Cells | undefined, row: number): number {
    const { buffer, view } = json;
    const word = view.getInt32(at, true);
    const isFalse = word === FALS && buffer[at + 4] === LETTER_E;
    cells?.setNumber(row, isFalse ? Kind.false : word === TRUE ? Kind.true : Kind.null, 0);
    if (isFalse || word === TRUE || word === NULL) return isFalse ? at + 5 : at + 4;
    const other = NO_READING.exec(buffer.toString('latin1', at, Math.min(this.end, at + LONGEST_WORD)));
    if (!other) throw this.unexpected(at);
    this.blemishes++;
    cells?.setNumber(row, Kind.null, NaN);
    this.noReading?.(this.shift + at, this.shift + at + other[0].length);
    return at + other[0].length;
  }
}
