// These functions work on bytes several at a time. For the few bytes of a value, that is quicker than a call into Node.

export const WORD = 4;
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
  if (length < 8) return areFewSame(first, firstAt, second, secondAt, length);
  const last = length - 8;
  for (let at = 0; at < last; at += 8) if (!areEightSame(first, firstAt + at, second, secondAt + at)) return false;
  return areEightSame(first, firstAt + last, second, secondAt + last);
}

/** Equal doubles have equal bits, unless they are zeros. NaN equals nothing. */
function areEightSame(first: DataView, firstAt: number, second: DataView, secondAt: number): boolean {
  const number = first.getFloat64(firstAt, true);
  return (
    (number === second.getFloat64(secondAt, true) && number !== 0) || areFewSame(first, firstAt, second, secondAt, 8)
  );
}

function areFewSame(first: DataView, firstAt: number, second: DataView, secondAt: number, length: number): boolean {
  if (lastWordOf(first, firstAt, length) !== lastWordOf(second, secondAt, length)) return false;
  return length <= 4 || first.getInt32(firstAt, true) === second.getInt32(secondAt, true);
}

/** The two places must not overlap. */
export function copyBytes(from: DataView, fromAt: number, to: DataView, toAt: number, length: number): void {
  if (length >= WORTH_A_CALL) {
    new Uint8Array(to.buffer, to.byteOffset + toAt).set(new Uint8Array(from.buffer, from.byteOffset + fromAt, length));
  } else if (length >= 8) {
    const last = length - 8;
    for (let at = 0; at < last; at += 8) copyEight(from, fromAt + at, to, toAt + at);
    copyEight(from, fromAt + last, to, toAt + last);
  } else copyFew(from, fromAt, to, toAt, length);
}

/** A double keeps its bits, unless it is NaN. */
function copyEight(from: DataView, fromAt: number, to: DataView, toAt: number): void {
  const number = from.getFloat64(fromAt, true);
  if (number === number) to.setFloat64(toAt, number, true);
  else copyFew(from, fromAt, to, toAt, 8);
}

function copyFew(from: DataView, fromAt: number, to: DataView, toAt: number, length: number): void {
  if (length >= 4) {
    to.setInt32(toAt, from.getInt32(fromAt, true), true);
    to.setInt32(toAt + length - 4, from.getInt32(fromAt + length - 4, true), true);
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
