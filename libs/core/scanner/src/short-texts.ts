import type { Bytes } from './bytes.js';
import { areSame, copyBytes, hashOf } from './words.js';

const SLOT_BITS = 13;
const LONGEST = 48;

/** Ids and kinds recur in event after event. Finding one again is quicker than decoding it, and its hash is then known. */
const recent = new Array<string>(2 ** SLOT_BITS).fill('');
const recentLengths = new Uint8Array(recent.length);
const recentBytes = new DataView(new ArrayBuffer(recent.length * LONGEST));

/** Gives the text of UTF-8 bytes. */
export function textAt({ buffer, view }: Bytes, start: number, end: number): string {
  const length = end - start;
  if (length > LONGEST) return buffer.toString('utf8', start, end);
  const slot = hashOf(0, view, start, end) >>> (32 - SLOT_BITS);
  if (recentLengths[slot] === length && areSame(view, start, recentBytes, slot * LONGEST, length)) return recent[slot]!;
  recentLengths[slot] = length;
  copyBytes(view, start, recentBytes, slot * LONGEST, length);
  return (recent[slot] = buffer.toString('utf8', start, end));
}
