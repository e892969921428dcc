// These functions work on bytes four at a time. For the few bytes of a value, that is quicker than a call into Node.
import type { Bytes } from './bytes.js';

export const WORD = 4;
export const HIGH_BITS = 0x8080_8080 | 0;
const GOLDEN_RATIO = 0x9e37_79b1 | 0;
const WORTH_A_CALL = 256;

/** It may overlap the word before it. */
export function lastWordOf(view: DataView, start: number, length: number): number {
  return length >= 4 ? view.getInt32(start + length - 4, true) : shortWordOf(view, start, length);
}

function shortWordOf(view: DataView, start: number, length: number): number {
  let word = 0;
  for (let at = 0; at < length; at++) word = (word << 8) | view.getUint8(start + at);
  return word;
}

export function areSame(first: DataView, firstAt: number, second: DataView, secondAt: number, length: number): boolean {
  let differences = lastWordOf(first, firstAt, length) ^ lastWordOf(second, secondAt, length);
  for (let at = 0; at + 4 < length; at += 4)
    differences |= first.getInt32(firstAt + at, true) ^ second.getInt32(secondAt + at, true);
  return differences === 0;
}

/** The two places must not overlap. */
export function copyBytes(from: DataView, fromAt: number, to: DataView, toAt: number, length: number): void {
  if (length >= WORTH_A_CALL) {
    new Uint8Array(to.buffer, to.byteOffset + toAt).set(new Uint8Array(from.buffer, from.byteOffset + fromAt, length));
  } else if (length >= 4) {
    const last = length - 4;
    for (let at = 0; at < last; at += 4) to.setInt32(toAt + at, from.getInt32(fromAt + at, true), true);
    to.setInt32(toAt + last, from.getInt32(fromAt + last, true), true);
  } else for (let at = 0; at < length; at++) to.setUint8(toAt + at, from.getUint8(fromAt + at));
}

/** Its high bits are the best mixed. */
export function hashOf(seed: number, view: DataView, start: number, end: number): number {
  let hash = Math.imul(seed ^ (end - start), GOLDEN_RATIO);
  for (let at = start; at + 4 < end; at += 4)
    hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(at, true), GOLDEN_RATIO);
  hash = Math.imul(hash ^ (hash >>> 15) ^ lastWordOf(view, start, end - start), GOLDEN_RATIO);
  return Math.imul(hash ^ (hash >>> 16), GOLDEN_RATIO);
}

/** Tells whether the bytes are ASCII that would stand for itself in a JSON string. */
export function isPlainText({ buffer, view }: Bytes, start: number, end: number): boolean {
  for (let at = skipPlainText(view, start, end); at < end; at++) {
    const code = buffer[at]!;
    if (code < 0x20 || code > 0x7f || code === 0x22 || code === 0x5c) return false;
  }
  return true;
}

/** Passes over ASCII that stands for itself in a JSON string. It may stop short in the last word before `end`. */
export function skipPlainText(view: DataView, start: number, end: number): number {
  let at = start;
  for (; ((at + 4) | 0) <= end; at = (at + 4) | 0) {
    const word = view.getInt32(at, true);
    // Each subtraction sets a byte's high bit by borrowing: the first at a quote or below a space, the second at a backslash.
    const borrows = ((word ^ 0x0202_0202) - 0x2121_2121) | ((word ^ 0x5c5c_5c5c) - 0x0101_0101);
    const stops = (borrows | word) & 0x8080_8080;
    if (stops !== 0) return (at + ((31 - Math.clz32(stops & -stops)) >> 3)) | 0;
  }
  return at;
}
