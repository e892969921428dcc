import { isUtf8 } from 'node:buffer';
import { GOLDEN_RATIO, HIGH_BITS, lastWordOf, viewOf, WORD } from './words.js';

const SLOT_BITS = 13;
const LONGEST = 40;
const WORDS_A_SLOT = 1 + LONGEST / WORD;

/** Ids and kinds recur in event after event. Finding one again is quicker than decoding it, and its hash is then known. */
const recent = new Array<string>(2 ** SLOT_BITS).fill('');
/** For each, this has its length, its last word, and the words before that, which it may overlap. */
const recentWords = new Int32Array(recent.length * WORDS_A_SLOT);

/** Gives the text of UTF-8 bytes, or nothing if they are not that. */
export function textAt(bytes: Buffer, start: number, end: number): string | undefined {
  const length = end - start;
  if (length > LONGEST) return decode(bytes, start, end);
  const view = viewOf(bytes);
  const lastAt = end - WORD;
  const lastWord = lastWordOf(view, start, length);
  let hash = lastWord;
  let bits = lastWord;
  for (let at = start; at < lastAt; at += WORD) {
    const word = view.getInt32(at, true);
    hash = Math.imul(hash ^ (hash >>> 15), GOLDEN_RATIO) ^ word;
    bits |= word;
  }
  if ((bits & HIGH_BITS) !== 0) return decode(bytes, start, end);

  const slot = Math.imul(hash, GOLDEN_RATIO) >>> (32 - SLOT_BITS);
  let place = slot * WORDS_A_SLOT;
  let differences = (recentWords[place]! ^ length) | (recentWords[place + 1]! ^ lastWord);
  recentWords[place] = length;
  recentWords[++place] = lastWord;
  for (let at = start; at < lastAt; at += WORD) {
    const word = view.getInt32(at, true);
    differences |= recentWords[++place]! ^ word;
    recentWords[place] = word;
  }
  return differences === 0 ? recent[slot]! : (recent[slot] = bytes.toString('latin1', start, end));
}

/** Gives the one copy that V8 keeps of a property's name. Two such are compared by their addresses alone. */
export const interned = (text: string): string => Object.keys({ [text]: true })[0]!;

function decode(bytes: Buffer, start: number, end: number): string | undefined {
  const text = bytes.toString('utf8', start, end);
  return !text.includes('\ufffd') || isUtf8(bytes.subarray(start, end)) ? text : undefined;
}
