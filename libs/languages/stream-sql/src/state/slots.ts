import type { Pages } from './pages.js';

/**
 * This is the index of a table. Each of its numbers is two integers: a hash, and an id or 0. An id lies in the slot
 * that the high bits of its hash name, or else in the next one that was free.
 */
export class Slots {
  readonly count: number;
  readonly #shift: number;

  constructor(
    private readonly pages: Pages,
    readonly bits: number,
  ) {
    this.count = 1 << bits;
    this.#shift = 32 - bits;
  }

  /** Gives the id with this hash that fits, or 0. */
  find(hash: number, fits: (id: number) => boolean): number {
    const { integers } = this.pages.memory;
    for (let slot = hash >>> this.#shift; ; slot = this.#after(slot)) {
      const at = this.pages.toRead(slot) << 1;
      const id = integers[at + 1]!;
      if (id === 0 || (integers[at] === hash && fits(id))) return id;
    }
  }

  add(hash: number, id: number): void {
    let slot = hash >>> this.#shift;
    while (this.#idIn(slot) !== 0) slot = this.#after(slot);
    this.#fill(slot, hash, id);
  }

  /** Tells whether it had the id. Later slots move up, so that no search stops short at the gap. */
  remove(hash: number, id: number): boolean {
    const mask = this.count - 1;
    let gap = hash >>> this.#shift;
    for (let found; (found = this.#idIn(gap)) !== id; gap = this.#after(gap)) if (found === 0) return false;
    for (let slot = this.#after(gap), other; (other = this.#idIn(slot)) !== 0; slot = this.#after(slot)) {
      const otherHash = this.#hashIn(slot);
      if (((slot - (otherHash >>> this.#shift)) & mask) < ((slot - gap) & mask)) continue;
      this.#fill(gap, otherHash, other);
      gap = slot;
    }
    this.#fill(gap, 0, 0);
    return true;
  }

  /** Empties these slots into another index, and gives where it stopped. It goes on to a free one, to cut no search short. */
  moveTo(other: Slots, start: number, end: number): number {
    let slot = start;
    for (; slot < this.count; slot++) {
      const id = this.#idIn(slot);
      if (id === 0 && slot >= end) break;
      if (id === 0) continue;
      other.add(this.#hashIn(slot), id);
      this.#fill(slot, 0, 0);
    }
    return slot;
  }

  #after(slot: number): number {
    return (slot + 1) & (this.count - 1);
  }

  #hashIn(slot: number): number {
    return this.pages.memory.integers[this.pages.toRead(slot) << 1]!;
  }

  #idIn(slot: number): number {
    return this.pages.memory.integers[(this.pages.toRead(slot) << 1) + 1]!;
  }

  #fill(slot: number, hash: number, id: number): void {
    const { integers } = this.pages.memory;
    const at = this.pages.toWrite(slot) << 1;
    integers[at] = hash;
    integers[at + 1] = id;
  }
}
