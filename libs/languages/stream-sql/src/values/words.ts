// These functions read bytes four at a time.

export const WORD = 4;
const PAIR = 2 * WORD;

let viewed: Uint8Array = new Uint8Array(0);
let view = new DataView(viewed.buffer);

/** Events lie in one buffer by the thousand, so its view is made once. */
export function viewOf(bytes: Uint8Array): DataView {
  if (bytes !== viewed) view = new DataView((viewed = bytes).buffer, bytes.byteOffset, bytes.length);
  return view;
}

/** This is a stretch of JSON, to be known when it comes again. It is at least a word long. */
export class ByteRun {
  readonly length: number;
  /** These are pairs of words, as doubles. Only zeros are equal with other bits, and JSON has no bytes of zero. */
  readonly #pairs: number[] = [];
  /** They cover what the pairs leave. */
  readonly #lastWord: number;
  readonly #nextToLastWord: number;

  constructor(view: DataView, start: number, end: number) {
    this.length = end - start;
    for (let at = start; at + PAIR < end; at += PAIR) this.#pairs.push(view.getFloat64(at, true));
    this.#lastWord = view.getInt32(end - WORD, true);
    this.#nextToLastWord = view.getInt32(Math.max(start, end - PAIR), true);
  }

  isAt(view: DataView, start: number, limit: number): boolean {
    const end = start + this.length;
    if (end > limit || view.getInt32(end - WORD, true) !== this.#lastWord) return false;
    const pairs = this.#pairs;
    for (let index = 0; index < pairs.length; index++)
      if (view.getFloat64(start + index * PAIR, true) !== pairs[index]) return false;
    return view.getInt32(Math.max(start, end - PAIR), true) === this.#nextToLastWord;
  }
}

export function areSame(first: DataView, firstAt: number, second: DataView, secondAt: number, length: number): boolean {
  let differences = lastWordOf(first, firstAt, length) ^ lastWordOf(second, secondAt, length);
  for (let at = 0; at + WORD < length; at += WORD)
    differences |= first.getInt32(firstAt + at, true) ^ second.getInt32(secondAt + at, true);
  return differences === 0;
}

/** It may overlap the word before it. */
export function lastWordOf(view: DataView, start: number, length: number): number {
  if (length >= WORD) return view.getInt32(start + length - WORD, true);
  let word = 0;
  for (let at = 0; at < length; at++) word = (word << 8) | view.getUint8(start + at);
  return word;
}

export const GOLDEN_RATIO = 0x9e37_79b1 | 0;

/** Its high bits are the best mixed. */
export function hashOf(seed: number, view: DataView, start: number, end: number): number {
  let hash = Math.imul(seed, GOLDEN_RATIO);
  for (let at = start; at + WORD < end; at += WORD)
    hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(at, true), GOLDEN_RATIO);
  return Math.imul(hash ^ (hash >>> 15) ^ lastWordOf(view, start, end - start), GOLDEN_RATIO);
}

export const HIGH_BITS = 0x8080_8080 | 0;

/** Passes over ASCII that stands for itself in a JSON string. It may stop short in the last word before `end`. */
export function skipPlainText(view: DataView, start: number, end: number): number {
  let at = start;
  for (; at + WORD <= end; at += WORD) {
    const word = view.getInt32(at, true);
    // Each subtraction sets a byte's high bit by borrowing: at a quote, at a backslash, and below a space.
    const borrows = ((word ^ 0x2222_2222) - 0x0101_0101) | ((word ^ 0x5c5c_5c5c) - 0x0101_0101) | (word - 0x2020_2020);
    const stops = (borrows | word) & HIGH_BITS;
    if (stops !== 0) return at + ((31 - Math.clz32(stops & -stops)) >> 3);
  }
  return at;
}
