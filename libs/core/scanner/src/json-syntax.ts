import { isUtf8 } from 'node:buffer';
import { plainText } from '#core/base';
import { Bytes } from './bytes.js';
import { Cells, Kind } from './cells.js';
import { NO_READING } from './no-reading.js';
import { skipPlainText } from './words.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const MINUS = 0x2d;
const PLUS = 0x2b;
const POINT = 0x2e;
const ZERO = 0x30;
const LETTER_E = 0x65;
const LETTER_U = 0x75;
const LOWER_CASE = 0x20;
const SPACE = 0x20;
const ESCAPED = new Set(Buffer.from('"\\/bfnrt'));
const HEX_DIGITS = new Set(Buffer.from('0123456789abcdefABCDEF'));
const wordOf = (text: string) => Buffer.from(text).readInt32LE();
const TRUE = wordOf('true');
const NULL = wordOf('null');
const FALS = wordOf('false');
/** So many digits are a whole number that a double holds, and one division by a power of ten rounds it rightly. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));
const LONGEST_WORD = 21;

/** The bytes are not JSON, or are nested too deeply. */
export class JsonFault extends Error {}

/** Reads the single values and the white space of one stretch of JSON. Each method gives the place after what it read. */
export class JsonSyntax {
  protected source = Bytes.NONE;
  protected start = 0;
  protected end = 0;
  /** Counts the line breaks and the words for no reading that it has met. */
  protected blemishes = 0;
  /** This is the kind of the last text that was not plain ASCII. */
  #textKind: number = Kind.text;
  #isKnownUtf8 = false;

  /** Is told the place of each word for no reading. */
  protected noReading?(start: number, end: number): void;

  protected open(source: Bytes, start: number, end: number): void {
    this.source = source;
    this.start = start;
    this.end = end;
    this.#isKnownUtf8 = false;
  }

  protected spaces(start: number): number {
    const { buffer } = this.source;
    let at = start;
    for (; at < this.end; at++) {
      const code = buffer[at];
      if (code === 0x0a || code === 0x0d) this.blemishes++;
      else if (code !== SPACE && code !== 0x09) break;
    }
    return at;
  }

  /** Reads anything but a record or an array, and notes it if it is given cells. */
  protected single(at: number, cells: Cells | undefined, row: number): number {
    const { source } = this;
    if (source.buffer[at] !== QUOTE) return this.number(at, cells, row);
    const plainEnd = skipPlainText(source.view, at + 1, this.end);
    const isPlain = source.buffer[plainEnd] === QUOTE;
    const end = isPlain ? plainEnd : this.#restOfText(at, plainEnd);
    cells?.setBytes(row, isPlain ? Kind.text : this.#textKind, source, at + 1, end);
    return end + 1;
  }

  protected unexpected(at: number): JsonFault {
    const rest = this.source.buffer.toString('utf8', at, Math.min(this.end, at + 21));
    const problem = rest ? `unexpected ${plainText(rest, 20)} at position ${at - this.start}` : 'it ends too early';
    return new JsonFault(`The event is not JSON: ${problem}.`);
  }

  /** Gives the place of the closing quote. */
  #restOfText(start: number, from: number): number {
    const { end, source } = this;
    const { buffer, view } = source;
    let at = from;
    let bits = 0;
    this.#textKind = Kind.text;
    for (let code; (code = at < end ? buffer[at]! : 0) !== QUOTE; at = skipPlainText(view, at, end)) {
      bits |= code;
      if (code < SPACE) throw this.unexpected(at);
      at = code === BACKSLASH ? this.#escape(at) : at + 1;
    }
    if (bits < 0x80 || (this.#isKnownUtf8 ||= isUtf8(buffer.subarray(this.start, end)))) return at;
    if (isUtf8(buffer.subarray(start, at))) return at;
    throw new JsonFault(`The event is not JSON: the text at position ${start - this.start} is not UTF-8.`);
  }

  #escape(at: number): number {
    const { buffer } = this.source;
    this.#textKind = Kind.escapedText;
    if (ESCAPED.has(buffer[at + 1]!)) return at + 2;
    let digits = 0;
    if (buffer[at + 1] === LETTER_U) while (digits < 4 && HEX_DIGITS.has(buffer[at + 2 + digits]!)) digits++;
    if (digits < 4) throw this.unexpected(at);
    return at + 6;
  }

  /** Reads a number, or else a word. */
  protected number(start: number, cells: Cells | undefined, row: number): number {
    const { end } = this;
    const { buffer } = this.source;
    const first = buffer[start] === MINUS ? start + 1 : start;
    let at = first;
    let digits = 0;
    for (let digit; at < end && (digit = buffer[at]! - ZERO) >>> 0 <= 9; at++) digits = digits * 10 + digit;
    if (at === first) return this.#word(start, cells, row);
    const wholeEnd = at;
    if (buffer[first] === ZERO && at > first + 1) throw this.unexpected(first + 1);
    if (at < end && buffer[at] === POINT) {
      for (let digit; ++at < end && (digit = buffer[at]! - ZERO) >>> 0 <= 9;) digits = digits * 10 + digit;
      if (at === wholeEnd + 1) throw this.unexpected(at);
    }
    if (at - first > EXACT_DIGITS || (at < end && (buffer[at]! | LOWER_CASE) === LETTER_E))
      return this.#longNumber(start, wholeEnd, at, cells, row);
    const signed = first > start ? 0 - digits : digits;
    if (at === wholeEnd) cells?.setNumber(row, Kind.integer, signed);
    else cells?.setNumber(row, Kind.float, signed / POWERS_OF_TEN[at - wholeEnd - 1]!);
    return at;
  }

  #longNumber(start: number, wholeEnd: number, fractionEnd: number, cells: Cells | undefined, row: number): number {
    const { end, source } = this;
    const { buffer } = source;
    let at = fractionEnd;
    if (at < end && (buffer[at]! | LOWER_CASE) === LETTER_E) {
      const first = (at += buffer[at + 1] === PLUS || buffer[at + 1] === MINUS ? 2 : 1);
      while (at < end && (buffer[at]! - ZERO) >>> 0 <= 9) at++;
      if (at === first) throw this.unexpected(at);
    }
    if (!cells) return at;
    const number = Number(buffer.toString('latin1', start, at)) + 0;
    if (at === wholeEnd ? Number.isSafeInteger(number) : Number.isFinite(number))
      cells.setNumber(row, at === wholeEnd ? Kind.integer : Kind.float, number);
    else cells.setBytes(row, Kind.longNumber, source, start, at);
    return at;
  }

  /** A word for no reading is NULL, so a broken sensor does not cost the readings beside it. */
  #word(at: number, cells: Cells | undefined, row: number): number {
    const { buffer, view } = this.source;
    const word = at + 4 <= this.end ? view.getInt32(at, true) : 0;
    const isFalse = word === FALS && buffer[at + 4] === LETTER_E;
    cells?.setNumber(row, isFalse ? Kind.false : word === TRUE ? Kind.true : Kind.null, 0);
    if (isFalse || word === TRUE || word === NULL) return isFalse ? at + 5 : at + 4;
    const other = NO_READING.exec(buffer.toString('latin1', at, Math.min(this.end, at + LONGEST_WORD)));
    if (!other) throw this.unexpected(at);
    this.blemishes++;
    cells?.setNumber(row, Kind.null, NaN);
    this.noReading?.(at, at + other[0].length);
    return at + other[0].length;
  }
}
