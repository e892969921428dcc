import { Writer, type Reader } from '../rows/writer.js';
import { Blobs, type BlobsSummary } from './blobs.js';
import { decode, encode } from './codec.js';
import type { Pages } from './pages.js';
import type { Store, Stores } from './store.js';

/** These come before an item's own numbers. A free item has the next free one in place of its key. */
const IS_ALIVE = -4;
export const KEY = -3;
const VALUE = -2;
export const HASH = -1;
const HIDDEN = 4;

/** These are the parts of its store. */
const ITEMS = 0;
const BLOBS = 1;
/** Objects are written out once they have taken about so many bytes, or so many changes of 100 each. */
const OBJECT_BYTES = 4_000_000;

const passing = new Writer();

export interface ItemsSummary {
  readonly size: number;
  readonly limit: number;
  readonly firstFree: number;
  readonly blobs: BlobsSummary;
}

/** These are items that change. Each has an id that outlasts a restore, some numbers, a key and a value. */
export class Items<Summary extends ItemsSummary = ItemsSummary> {
  size: number;
  /** All ids are below it. */
  limit: number;
  /** `toRead` and `toWrite` give places in these. */
  readonly numbers: Float64Array;
  private readonly pages: Pages;
  protected readonly store: Store<Summary>;
  protected blobs: Blobs;
  readonly #stride: number;
  #firstFree: number;
  readonly #objects = new Map<number, { object: unknown; isChanged: boolean }>();
  #objectBytes = 0;

  constructor(
    stores: Stores,
    name: string,
    readonly width: number,
  ) {
    this.store = stores.open(name, (mayClear) => this.#save(mayClear) as Summary | undefined);
    const { saved } = this.store;
    this.size = saved?.size ?? 0;
    this.limit = saved?.limit ?? 1;
    this.#firstFree = saved?.firstFree ?? 0;
    this.pages = this.store.pages(ITEMS);
    this.numbers = this.store.memory.numbers;
    this.blobs = new Blobs(this.store.pages(BLOBS), saved?.blobs);
    this.#stride = Math.ceil((HIDDEN + width) / 4) * 4;
  }

  /** Gives a place that holds until any other page is asked for. Four fields from a multiple of four on lie side by side. */
  toRead(id: number, field: number): number {
    return this.pages.toRead((Math.imul(id, this.#stride) + HIDDEN + field) | 0);
  }

  toWrite(id: number, field: number): number {
    return this.pages.toWrite((Math.imul(id, this.#stride) + HIDDEN + field) | 0);
  }

  get(id: number, field: number): number {
    return this.numbers[this.toRead(id, field)]!;
  }

  /** Reads a field that holds an id or the like. As a small integer it needs no object to be passed on. */
  idAt(id: number, field: number): number {
    return this.get(id, field) | 0;
  }

  set(id: number, field: number, value: number): void {
    this.numbers[this.toWrite(id, field)] = value;
  }

  has(id: number): boolean {
    return id < this.limit && this.get(id, IS_ALIVE) !== 0;
  }

  *ids(): Generator<number> {
    for (let id = 0; id < this.limit; id++) if (this.has(id)) yield id;
  }

  /** Its numbers are 0. Either all items of a store are given their ids, or none is. */
  add(given?: number): number {
    const id = given ?? (this.#firstFree || this.limit);
    if (id === this.#firstFree && given === undefined) this.#firstFree = this.idAt(id, KEY);
    const { numbers } = this;
    for (let field = IS_ALIVE; field < this.width; field += 4) {
      const at = this.toWrite(id, field);
      numbers[at] = field === IS_ALIVE ? 1 : 0;
      numbers[at + 1] = numbers[at + 2] = numbers[at + 3] = 0;
    }
    if (id >= this.limit) this.limit = id + 1;
    this.size++;
    return id;
  }

  remove(id: number): void {
    const { numbers } = this;
    const at = this.toWrite(id, IS_ALIVE) + HIDDEN;
    const key = numbers[at + KEY]! | 0;
    const value = numbers[at + VALUE]! | 0;
    numbers[at + IS_ALIVE] = 0;
    numbers[at + KEY] = this.#firstFree;
    this.#firstFree = id;
    this.size--;
    this.blobs.free(key);
    this.blobs.free(value);
    if (this.#objects.size > 0) this.#objects.delete(id);
  }

  /** Copies its value to the end of `out`. */
  readValue(id: number, out: Writer): Reader {
    return this.blobs.read(this.idAt(id, VALUE), out);
  }

  setValue(id: number, { bytes, length }: Writer): void {
    this.set(id, VALUE, this.blobs.put(this.idAt(id, VALUE), bytes, 0, length));
  }

  /** An item's value may be an object in place of bytes. Those in use stay on the heap for a while. */
  objectOf(id: number): unknown {
    const known = this.#objects.get(id);
    if (known || this.idAt(id, VALUE) === 0) return known?.object;
    const from = this.readValue(id, passing.clear());
    const object = decode(from.sizedText());
    this.#keep(id, object, false, from.end);
    return object;
  }

  setObject(id: number, object: unknown): void {
    // The object is written later, but the checkpoint must know now that something has changed.
    this.set(id, IS_ALIVE, 1);
    this.#keep(id, object, true, 100);
  }

  protected summarize(): ItemsSummary {
    return { size: this.size, limit: this.limit, firstFree: this.#firstFree, blobs: this.blobs.summary };
  }

  protected clear(): void {
    this.store.clear();
    this.blobs = new Blobs(this.store.pages(BLOBS));
    this.limit = 1;
    this.#firstFree = 0;
  }

  /** The places of items that have gone are used again, and are given up once there is no item. */
  #save(mayClear: boolean): ItemsSummary | undefined {
    this.#writeObjects();
    if (this.size === 0 && mayClear) return void this.clear();
    return this.summarize();
  }

  #keep(id: number, object: unknown, isChanged: boolean, bytes: number): void {
    if (this.#objectBytes > OBJECT_BYTES) this.#writeObjects();
    this.#objectBytes += Math.min(bytes, OBJECT_BYTES / 8);
    this.#objects.set(id, { object, isChanged });
  }

  #writeObjects(): void {
    for (const [id, { object, isChanged }] of this.#objects)
      if (isChanged) this.setValue(id, passing.clear().sizedText(encode(object)));
    this.#objects.clear();
    this.#objectBytes = 0;
  }
}
