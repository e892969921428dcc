import { areSame, hashOf } from '../values/words.js';
import { copied } from './cells.js';

const SLOT_BITS = 16;
/** Bounds the time that bytes which were chosen to collide can cost. */
const MOST_PROBES = 16;
const [PREFIX, START, LENGTH, SLOT, WIDTH] = [0, 1, 2, 3, 4];

/** Numbers runs of bytes from 0, in the order of their coming. Equal runs nearly always get one code, and others never. */
export class Codes {
  count = 0;
  /** A code plus one. */
  readonly #slots = new Int32Array(2 ** SLOT_BITS);
  #entries = new Int32Array(0);
  #bytes = new Uint8Array(0);
  #view = new DataView(this.#bytes.buffer);
  #used = 0;

  /** `prefix` is a part of the key, such as the code of the run before. */
  codeOf(prefix: number, view: DataView, start: number, end: number): number {
    const slots = this.#slots;
    const entries = this.#entries;
    const length = end - start;
    let slot = hashOf(prefix, view, start, end) >>> (32 - SLOT_BITS);
    for (let probes = 0; slots[slot] !== 0 && probes < MOST_PROBES; probes++, slot = (slot + 1) % slots.length) {
      const code = slots[slot]! - 1;
      const at = code * WIDTH;
      const isAlike = entries[at + PREFIX] === prefix && entries[at + LENGTH] === length;
      if (isAlike && areSame(view, start, this.#view, entries[at + START]!, length)) return code;
    }
    return this.#add(slot, prefix, view, start, length);
  }

  clear(): void {
    for (let code = 0; code < this.count; code++) this.#slots[this.#entries[code * WIDTH + SLOT]!] = 0;
    this.count = this.#used = 0;
  }

  #add(slot: number, prefix: number, view: DataView, start: number, length: number): number {
    const at = this.count * WIDTH;
    if (at === this.#entries.length) this.#entries = copied(this.#entries, new Int32Array(2 * at + WIDTH));
    if (this.#used + length > this.#bytes.length) {
      this.#bytes = copied(this.#bytes, new Uint8Array(2 * (this.#used + length)));
      this.#view = new DataView(this.#bytes.buffer);
    }
    this.#entries[at + PREFIX] = prefix;
    this.#entries[at + START] = this.#used;
    this.#entries[at + LENGTH] = length;
    this.#entries[at + SLOT] = slot;
    for (let index = 0; index < length; index++) this.#bytes[this.#used++] = view.getUint8(start + index);
    this.#slots[slot] = ++this.count;
    return this.count - 1;
  }
}
