import { hashOf } from '#core/scanner';
import { Reader, Writer } from '../rows/writer.js';
import { HASH, Items, KEY, type ItemsSummary } from './items.js';
import { Slots } from './slots.js';

const FEWEST_SLOT_BITS = 4;
/** An index doubles a little with each new item. At once it would hold up the process, and fill one huge checkpoint. */
const SLOTS_MOVED_AT_ONCE = 64;
/** A key begins with the length of the part that identifies it. */
const LENGTH_BYTES = 4;

interface Summary extends ItemsSummary {
  readonly seed: number;
  readonly slotBits: number;
  /** It is there while the index doubles. */
  readonly slotsMoved?: number;
}

/** These are items that are found by their keys. The index is a hash table, so `hashOf` is part of the stored format. */
export class Table extends Items<Summary> {
  /** It changes whenever an id may have come to stand for another key. */
  removals = 0;
  readonly #key = new Writer();
  #hash = 0;
  /** Nobody can then choose keys that collide. Nothing that a query gives depends on it. */
  readonly #seed = this.store.saved?.seed ?? Math.floor(Math.random() * 2 ** 30);
  #slots = this.#slotsOf(this.store.saved?.slotBits ?? FEWEST_SLOT_BITS);
  /** This is the index of half the size while it still has items, and how many of its slots have been emptied. */
  #older = this.store.saved?.slotsMoved === undefined ? undefined : this.#slotsOf(this.#slots.bits - 1);
  #slotsMoved = this.store.saved?.slotsMoved ?? 0;
  readonly #hasKey = (id: number) => this.blobs.beginsWith(this.idAt(id, KEY), this.#key.bytes, this.#key.length);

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
    return this.#slots.find(hash, this.#hasKey) || (this.#older?.find(hash, this.#hasKey) ?? 0);
  }

  /** Adds an item for the key that `find` has missed. What was written to the key since is kept with it. */
  insert(): number {
    const id = this.add();
    this.set(id, KEY, this.blobs.put(0, this.#key.bytes, 0, this.#key.length));
    if (this.#older || this.size > 0.6 * this.#slots.count) this.#grow();
    this.set(id, HASH, this.#hash);
    this.#slots.add(this.#hash, id);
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

  override remove(id: number): void {
    this.removals = (this.removals + 1) | 0;
    const hash = this.idAt(id, HASH);
    if (!this.#slots.remove(hash, id)) this.#older?.remove(hash, id);
    super.remove(id);
  }

  protected override summarize(): Summary {
    const growth = this.#older && { slotsMoved: this.#slotsMoved };
    return { ...super.summarize(), seed: this.#seed, slotBits: this.#slots.bits, ...growth };
  }

  protected override clear(): void {
    super.clear();
    this.#slots = this.#slotsOf(FEWEST_SLOT_BITS);
    this.#older = undefined;
  }

  /** Each size is a part of its own. */
  #slotsOf(bits: number): Slots {
    return new Slots(this.store.pages(bits), bits);
  }

  #grow(): void {
    if (!this.#older) {
      this.#older = this.#slots;
      this.#slots = this.#slotsOf(this.#older.bits + 1);
      this.#slotsMoved = 0;
    }
    const older = this.#older;
    this.#slotsMoved = older.moveTo(this.#slots, this.#slotsMoved, this.#slotsMoved + SLOTS_MOVED_AT_ONCE);
    if (this.#slotsMoved < older.count) return;
    this.store.drop(older.bits, older.count);
    this.#older = undefined;
  }
}
