import { hashOf } from '#core/scanner';
import { Reader, Writer } from '../rows/writer.js';
import { HASH, Items, KEY, type ItemsSummary } from './items.js';
import type { Pages } from './pages.js';

const FEWEST_SLOT_BITS = 4;
/** A key begins with the length of the part that identifies it. */
const LENGTH_BYTES = 4;

interface Summary extends ItemsSummary {
  readonly seed: number;
  readonly slotBits: number;
}

/** These are items that are found by their keys. The index is a hash table, so `hashOf` is part of the stored format. */
export class Table extends Items<Summary> {
  /** It changes whenever an id may have come to stand for another key. */
  removals = 0;
  readonly #key = new Writer();
  #hash = 0;
  /** Nobody can then choose keys that collide. Nothing that a query gives depends on it. */
  readonly #seed = this.store.saved?.seed ?? Math.floor(Math.random() * 2 ** 30);
  #slotBits = this.store.saved?.slotBits ?? FEWEST_SLOT_BITS;
  /** Each of its numbers is two integers: a hash, and an id or 0. Each size is a part of its own. */
  #slots: Pages = this.store.pages(this.#slotBits);

  /** Write a key to it, and then call `find`. */
  newKey(): Writer {
    this.#key.length = LENGTH_BYTES;
    return this.#key;
  }

  /** Gives 0 if no item has the key. */
  find(): number {
    const { bytes, length } = this.#key;
    bytes.view.setUint32(0, length, true);
    const hash = (this.#hash = hashOf(this.#seed, bytes.view, LENGTH_BYTES, length));
    const { integers } = this.#slots.memory;
    const mask = (1 << this.#slotBits) - 1;
    for (let slot = hash >>> (32 - this.#slotBits); ; slot = (slot + 1) & mask) {
      const at = this.#slots.toRead(slot) << 1;
      const id = integers[at + 1]!;
      if (id === 0) return 0;
      if (integers[at] === hash && this.blobs.beginsWith(this.idAt(id, KEY), bytes, length)) return id;
    }
  }

  /** Adds an item for the key that `find` has missed. What was written to the key since is kept with it. */
  insert(): number {
    const id = this.add();
    this.set(id, KEY, this.blobs.put(0, this.#key.bytes, 0, this.#key.length));
    if (this.size > 0.6 * 2 ** this.#slotBits) this.#grow();
    this.set(id, HASH, this.#hash);
    this.#place(id, this.#hash);
    return id;
  }

  /** Copies its key to the end of `out`. */
  readKey(id: number, out: Writer): Reader {
    const from = this.blobs.read(this.idAt(id, KEY), out);
    const length = from.count() - LENGTH_BYTES;
    return new Reader(from.bytes, from.at, from.at + length);
  }

  /** Does the same for what is kept with the key. */
  readKept(id: number, out: Writer): Reader {
    const from = this.blobs.read(this.idAt(id, KEY), out);
    from.skip(from.bytes.view.getUint32(from.at, true));
    return from;
  }

  /** Later slots move up, so that no search stops short at the gap. */
  override remove(id: number): void {
    this.removals = (this.removals + 1) | 0;
    const slots = this.#slots;
    const { integers } = slots.memory;
    const shift = 32 - this.#slotBits;
    const mask = (1 << this.#slotBits) - 1;
    let gap = this.get(id, HASH) >>> shift;
    while (integers[(slots.toRead(gap) << 1) + 1] !== id) gap = (gap + 1) & mask;
    for (let slot = (gap + 1) & mask; ; slot = (slot + 1) & mask) {
      const at = slots.toRead(slot) << 1;
      const hash = integers[at]!;
      const other = integers[at + 1]!;
      if (other === 0) break;
      if (((slot - (hash >>> shift)) & mask) < ((slot - gap) & mask)) continue;
      this.#fill(gap, hash, other);
      gap = slot;
    }
    this.#fill(gap, 0, 0);
    super.remove(id);
  }

  protected override summarize(): Summary {
    return { ...super.summarize(), seed: this.#seed, slotBits: this.#slotBits };
  }

  protected override clear(): void {
    super.clear();
    this.#slots = this.store.pages((this.#slotBits = FEWEST_SLOT_BITS));
  }

  #place(id: number, hash: number): void {
    const { integers } = this.#slots.memory;
    let slot = hash >>> (32 - this.#slotBits);
    while (integers[(this.#slots.toRead(slot) << 1) + 1] !== 0) slot = (slot + 1) & ((1 << this.#slotBits) - 1);
    this.#fill(slot, hash, id);
  }

  #fill(slot: number, hash: number, id: number): void {
    const { integers } = this.#slots.memory;
    const at = this.#slots.toWrite(slot) << 1;
    integers[at] = hash;
    integers[at + 1] = id;
  }

  #grow(): void {
    const old = this.#slots;
    const count = 1 << this.#slotBits++;
    const { integers } = old.memory;
    this.#slots = this.store.pages(this.#slotBits);
    for (let slot = 0; slot < count; slot++) {
      const at = old.toRead(slot) << 1;
      if (integers[at + 1] !== 0) this.#place(integers[at + 1]!, integers[at]!);
    }
    this.store.drop(this.#slotBits - 1, count);
  }
}
