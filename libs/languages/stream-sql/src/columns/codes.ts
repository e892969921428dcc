import { hashOf, lastWordOf, WORD } from '../values/words.js';
import { copied } from './cells.js';

const FIRST_SLOT_BITS = 8;
/** Bounds the time that bytes which were chosen to collide can cost. */
const MOST_PROBES = 16;
/** Past these it remembers no more runs. */
const MOST_WORDS = 2 ** 22;
/** An entry is these words, and then those of its run before the last. */
const CODE = 0;
const HASH = 1;
const PREFIX = 2;
const LENGTH = 3;
const LAST_WORD = 4;
const HEAD = 5;

const wordsOf = (length: number) => HEAD + Math.max(0, Math.ceil(length / WORD) - 1);

/**
 * Numbers runs of bytes from 0, in the order of their coming. Different runs never get one code, and equal ones mostly do.
 * The events that stream by push all else out of the processor's cache, so a search touches only two places.
 */
export class Codes {
  #count = 0;
  #slotBits = FIRST_SLOT_BITS;
  /** This is where an entry begins, or 0. */
  #slots = new Int32Array(2 ** FIRST_SLOT_BITS);
  #entries = new Int32Array(0);
  #used = 1;

  /** `prefix` is a part of the key, such as the code of the run before. */
  codeOf(prefix: number, view: DataView, start: number, end: number): number {
    const slots = this.#slots;
    const entries = this.#entries;
    const length = end - start;
    const hash = hashOf(prefix, view, start, end);
    let slot = hash >>> (32 - this.#slotBits);
    for (let probes = 0; slots[slot] !== 0 && probes < MOST_PROBES; probes++, slot = (slot + 1) & (slots.length - 1)) {
      const at = slots[slot]!;
      if (entries[at + HASH] !== hash || entries[at + LENGTH] !== length) continue;
      let differences = (entries[at + PREFIX]! ^ prefix) | (entries[at + LAST_WORD]! ^ lastWordOf(view, start, length));
      for (let byte = start, word = at + HEAD; byte + WORD < end; byte += WORD)
        differences |= entries[word++]! ^ view.getInt32(byte, true);
      if (differences === 0) return entries[at + CODE]!;
    }
    return this.#add(hash, prefix, view, start, length);
  }

  #add(hash: number, prefix: number, view: DataView, start: number, length: number): number {
    const at = this.#used;
    if (at > MOST_WORDS) return this.#count++;
    this.#used += wordsOf(length);
    if (this.#used > this.#entries.length) this.#entries = copied(this.#entries, new Int32Array(2 * this.#used));
    const entries = this.#entries;
    entries[at + CODE] = this.#count;
    entries[at + HASH] = hash;
    entries[at + PREFIX] = prefix;
    entries[at + LENGTH] = length;
    entries[at + LAST_WORD] = lastWordOf(view, start, length);
    for (let byte = start, word = at + HEAD; word < this.#used; byte += WORD)
      entries[word++] = view.getInt32(byte, true);
    this.#place(at);
    if (++this.#count > this.#slots.length / 4) this.#grow();
    return this.#count - 1;
  }

  #place(at: number): void {
    const slots = this.#slots;
    let slot = this.#entries[at + HASH]! >>> (32 - this.#slotBits);
    for (let probes = 1; slots[slot] !== 0 && probes < MOST_PROBES; probes++) slot = (slot + 1) & (slots.length - 1);
    slots[slot] = at;
  }

  #grow(): void {
    this.#slots = new Int32Array(2 ** ++this.#slotBits);
    for (let at = 1; at < this.#used; at += wordsOf(this.#entries[at + LENGTH]!)) this.#place(at);
  }
}
