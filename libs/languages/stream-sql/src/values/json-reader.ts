import { must, plainText } from '#core/base';
import { DataError } from './data-error.js';
import { Layout, runOf, type Followers, type Member } from './json-layout.js';
import { Shape, ShapedRecord } from './record.js';
import { interned, textAt } from './short-texts.js';
import { float, integer, type Value } from './value.js';
import { skipPlainText, viewOf } from './words.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const MINUS = 0x2d;
const PLUS = 0x2b;
const POINT = 0x2e;
const ZERO = 0x30;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const LETTER_E = 0x65;
const NEWLINE = 0x0a;
const END = -1;
const LOWER_CASE = 0x20;
const WORDS = [true, false, null].map((value) => ({ value, written: Buffer.from(`${value}`) }));
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const ESCAPE = /^(["\\/bfnrt]|u[\da-fA-F]{4})/;
/** Past so many, names are taken to be data, and all are forgotten. */
const MOST_MEMBERS = 2048;
/** So many digits are a whole number that a double holds, and one division by a power of ten rounds it rightly. */
export const EXACT_DIGITS = 15;
export const POWERS_OF_TEN = Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

/**
 * Accepts what `JSON.parse` accepts. Unlike that, it keeps `2.0` a float and every digit of a bigint,
 * and builds only the fields of an event that a query reads.
 */
export class JsonReader {
  #bytes: Buffer = BYTE_ORDER_MARK;
  #view = viewOf(BYTE_ORDER_MARK);
  #start = 0;
  #at = 0;
  #end = 0;
  #layout: Layout;
  #membersLearnt = 0;

  constructor(
    private readonly maxDepth: number,
    /** Names are in lower case. Without it, all fields are built. */
    private readonly wanted?: ReadonlySet<string>,
  ) {
    this.#layout = new Layout(true, wanted);
  }

  read(text: string): Value {
    const bytes = Buffer.from(text);
    const values = this.readAll(bytes, 0, bytes.length);
    if (values.length > 1) throw new DataError('Expected one JSON value.');
    return values[0]!;
  }

  /** Reads one value, or several on lines of their own. Firmware may send a C string's terminator along. */
  readAll(bytes: Buffer, start: number, end: number): Value[] {
    if (this.#membersLearnt > MOST_MEMBERS) [this.#layout, this.#membersLearnt] = [new Layout(true, this.wanted), 0];
    this.#bytes = bytes;
    this.#view = viewOf(bytes);
    this.#start = this.#at = start;
    this.#end = end;
    while (this.#end > start && (bytes[this.#end - 1] === 0 || isSpace(bytes[this.#end - 1]!))) this.#end--;
    this.#takeAll(BYTE_ORDER_MARK);
    const values = [this.#value(0, this.#layout)];
    for (let last = this.#at; this.#peek() !== END; last = this.#at) {
      if (!bytes.subarray(last, this.#at).includes(NEWLINE)) throw this.#unexpected();
      values.push(this.#value(0, this.#layout));
    }
    return values;
  }

  /** `layout` is that of any record in it. */
  #value(depth: number, layout: Layout): Value {
    const code = this.#peek();
    if (code === QUOTE) return this.#string(layout.isKept);
    if (code === MINUS || isDigit(code)) return this.#number(layout.isKept);
    if (code !== OPEN_BRACE && code !== OPEN_BRACKET) return this.#word();
    if (depth === this.maxDepth) throw new DataError(`The event is nested deeper than the limit of ${depth} levels.`);
    this.#at++;
    return code === OPEN_BRACE ? this.#record(depth + 1, layout) : this.#array(depth + 1, layout);
  }

  #record(depth: number, layout: Layout): Value {
    const values = layout.newValues();
    let shape = Shape.EMPTY;
    for (let expected = layout.firsts; ;) {
      const known = expected.find(this.#view, this.#at, this.#end);
      if (known?.label) this.#at += known.label.length;
      const member = known ?? this.#otherMember(layout, expected);
      if (!member) break;
      const value = member.isConstant ? this.#likelyConstant(depth, member) : this.#value(depth, member.inner);
      expected = member.followers;
      if (!member.isKept) continue;
      values[shape.slotCount] = value;
      shape = member.shapeAfter(shape);
    }
    layout.makeRoomFor(shape.slotCount);
    return layout.isKept ? new ShapedRecord(shape, values) : null;
  }

  /** Reads a member that was not expected, or gives nothing at the record's end. */
  #otherMember(layout: Layout, expected: Followers): Member | undefined {
    const start = this.#at;
    if (this.#skip(CLOSE_BRACE)) return undefined;
    const isFirst = expected === layout.firsts;
    if (!(isFirst || this.#skip(COMMA)) || this.#peek() !== QUOTE) throw this.#unexpected();
    const name = must(this.#string(true), 'a kept text is built');
    if (!this.#skip(COLON)) throw this.#unexpected();

    let member = isFirst ? undefined : layout.laters.get(name);
    if (!member?.label?.isAt(this.#view, start, this.#at)) {
      const hasRoom = ++this.#membersLearnt <= MOST_MEMBERS;
      member = layout.newMember(name, hasRoom ? runOf(this.#view, start, this.#at) : undefined);
      if (member.label && !isFirst) layout.laters.set(name, member);
    }
    expected.add(member);
    return member;
  }

  /** Versions, types and units are the same text in every event. */
  #likelyConstant(depth: number, member: Member): Value {
    const start = this.#at;
    const { constant } = member;
    if (constant?.written.isAt(this.#view, start, this.#end)) {
      this.#at += constant.written.length;
      return constant.value;
    }
    const isFirstText = !constant && this.#peek() === QUOTE;
    const value = this.#value(depth, member.inner);
    const written = isFirstText ? runOf(this.#view, start, this.#at) : undefined;
    member.constant = written && { written, value: value && interned(value as string) };
    member.isConstant = written !== undefined;
    return value;
  }

  #array(depth: number, layout: Layout): Value {
    const items: Value[] = [];
    if (this.#skip(CLOSE_BRACKET)) return items;
    // Only the elements of an outermost array are events.
    const itemLayout = depth > 1 && layout === this.#layout ? new Layout(true) : layout;
    do items.push(this.#value(depth, itemLayout));
    while (this.#skip(COMMA));
    if (!this.#skip(CLOSE_BRACKET)) throw this.#unexpected();
    return items;
  }

  #string(isKept: boolean): string | null {
    const start = this.#at + 1;
    const end = skipPlainText(this.#view, start, this.#end);
    if (end === this.#end || this.#bytes[end] !== QUOTE) return this.#restOfString(end, isKept);
    this.#at = end + 1;
    return isKept ? must(textAt(this.#bytes, start, end), 'plain text is ASCII') : null;
  }

  /** All before `at` is plain ASCII. */
  #restOfString(at: number, isKept: boolean): string | null {
    const bytes = this.#bytes;
    const start = this.#at;
    const end = this.#end;
    let bits = 0;
    let hasEscapes = false;
    for (let code; (code = at < end ? bytes[at]! : END) !== QUOTE; at++) {
      bits |= code;
      if (code >= 0x20 && code !== BACKSLASH) continue;
      hasEscapes = true;
      this.#at = at++;
      if (code !== BACKSLASH || !ESCAPE.test(bytes.toString('latin1', at, Math.min(end, at + 5))))
        throw this.#unexpected();
    }
    this.#at = at + 1;
    if (!isKept && bits < 0x80) return null;
    const text = textAt(bytes, start + 1, at);
    if (text === undefined)
      throw new DataError(`The event is not JSON: the text at position ${start - this.#start} is not UTF-8.`);
    return hasEscapes ? (JSON.parse(`"${text}"`) as string) : text;
  }

  #number(isKept: boolean): Value {
    const start = this.#at;
    const sign = this.#take(MINUS) ? -1 : 1;
    let digits = this.#take(ZERO) ? 0 : this.#digits(0);
    const wholeEnd = this.#at;
    if (this.#take(POINT)) digits = this.#digits(digits);
    const fractionEnd = this.#at;
    if ((this.#here() | LOWER_CASE) === LETTER_E) this.#exponent();
    if (!isKept) return null;
    if (this.#at === fractionEnd && this.#at - start <= EXACT_DIGITS)
      return this.#at === wholeEnd
        ? sign * digits + 0
        : float((sign * digits) / POWERS_OF_TEN[fractionEnd - wholeEnd - 1]!);
    const written = this.#bytes.toString('latin1', start, this.#at);
    // More digits than a bigint has are refused all the same, and unread.
    return this.#at > wholeEnd ? float(Number(written)) : integer(BigInt(written.slice(0, 21)));
  }

  /** Appends them to those before. */
  #digits(before: number): number {
    const bytes = this.#bytes;
    let at = this.#at;
    let value = before;
    for (; at < this.#end && isDigit(bytes[at]!); at++) value = value * 10 + (bytes[at]! - ZERO);
    if (at === this.#at) throw this.#unexpected();
    this.#at = at;
    return value;
  }

  #exponent(): void {
    this.#at++;
    if (!this.#take(PLUS)) this.#take(MINUS);
    this.#digits(0);
  }

  #word(): Value {
    const word = WORDS.find(({ written }) => this.#takeAll(written));
    if (!word) throw this.#unexpected();
    return word.value;
  }

  #here(): number {
    return this.#at < this.#end ? this.#bytes[this.#at]! : END;
  }

  /** Gives the next byte that is not white space. */
  #peek(): number {
    let code = this.#here();
    for (; isSpace(code); code = this.#here()) this.#at++;
    return code;
  }

  #skip(code: number): boolean {
    return this.#peek() === code && ++this.#at > 0;
  }

  #take(code: number): boolean {
    return this.#here() === code && ++this.#at > 0;
  }

  #takeAll(written: Uint8Array): boolean {
    const bytes = this.#bytes;
    const start = this.#at;
    const { length } = written;
    if (start + length > this.#end) return false;
    for (let index = 0; index < length; index++) if (bytes[start + index] !== written[index]) return false;
    this.#at = start + length;
    return true;
  }

  #unexpected(): DataError {
    const rest = this.#bytes.toString('utf8', this.#at, Math.min(this.#end, this.#at + 21));
    const problem = rest
      ? `unexpected ${plainText(rest, 20)} at position ${this.#at - this.#start}`
      : 'it ends too early';
    return new DataError(`The event is not JSON: ${problem}.`);
  }
}

function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}

function isSpace(code: number): boolean {
  return code <= 0x20 && (code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09);
}
