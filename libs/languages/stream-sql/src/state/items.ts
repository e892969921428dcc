import { Bytes } from '#core/scanner';
import { Reader, Writer } from '../rows/writer.js';
import { Blobs } from './blobs.js';
import { decode, encode } from './codec.js';
import { Pages, type Space } from './pages.js';
import { chunkName, copyOf, STATE_FORMAT, type Store } from './store.js';

/** These come before an item's own numbers. A free item has the next free one in place of its key. */
const STATUS = -4;
export const KEY = -3;
const VALUE = -2;
export const HASH = -1;
const HIDDEN = 4;

const IS_ALIVE = 1;
const IS_CHANGED = 2;
const IS_SAVED = 4;
const CHUNK_BYTES = 512 * 1024;
/** Objects are written out once they have taken about so many bytes, or so many changes of 100 each. */
const OBJECT_BYTES = 4_000_000;

const passing = new Writer();

function* downFrom(last: number): Generator<number> {
  for (let id = last; id > 0; id--) yield id;
}

/**
 * These are items that change. Each has an id that outlasts a restore, some numbers, a key and a value.
 * A checkpoint adds a chunk with those that have changed. It also saves as many others again, in turn, so that older
 * chunks can go once all have had their turn.
 */
export class Items implements Store {
  size = 0;
  /** All ids are below it. */
  limit = 1;
  savedBytes = 0;
  changedBytes = 0;
  readonly pages: Pages;
  protected readonly blobs: Blobs;
  readonly #stride: number;
  readonly #changed: Pages;
  #changedCount = 0;
  #firstFree = 0;
  /** This has the length of each saved chunk, by its number. */
  readonly #chunks = new Map<number, number>();
  #nextChunk = 0;
  #round: { readonly firstChunk: number; id: number } | undefined;
  readonly #objects = new Map<number, { object: unknown; isChanged: boolean }>();
  #objectBytes = 0;

  constructor(
    protected readonly space: Space,
    readonly width: number,
  ) {
    this.pages = new Pages(space);
    this.blobs = new Blobs(space);
    this.#changed = new Pages(space);
    this.#stride = Math.ceil((HIDDEN + width) / 4) * 4;
  }

  /** Gives the index in `pages`. Four fields from a multiple of four on lie in one page. */
  indexOf(id: number, field: number): number {
    return (Math.imul(id, this.#stride) + HIDDEN + field) | 0;
  }

  get(id: number, field: number): number {
    return this.pages.get(this.indexOf(id, field));
  }

  /** Reads a field that holds an id or the like. As a small integer it needs no object to be passed on. */
  idAt(id: number, field: number): number {
    return this.get(id, field) | 0;
  }

  /** An item that is changed must also be touched. */
  set(id: number, field: number, value: number): void {
    this.pages.set(this.indexOf(id, field), value);
  }

  touch(id: number): void {
    const status = this.idAt(id, STATUS);
    if (status & IS_CHANGED) return;
    this.set(id, STATUS, status | IS_CHANGED);
    this.#changed.set(this.#changedCount++, id);
    this.changedBytes += 8 * this.#stride;
  }

  has(id: number): boolean {
    return id < this.limit && (this.idAt(id, STATUS) & IS_ALIVE) !== 0;
  }

  *ids(): Generator<number> {
    for (let id = 0; id < this.limit; id++) if (this.has(id)) yield id;
  }

  /** Its numbers are 0. Either all items of a store are given their ids, or none is. */
  add(given?: number): number {
    const id = given ?? (this.#firstFree || this.limit);
    if (id === this.#firstFree && given === undefined) this.#firstFree = this.idAt(id, KEY);
    this.#revive(id);
    this.touch(id);
    return id;
  }

  remove(id: number): void {
    this.touch(id);
    this.#bury(id);
    this.set(id, KEY, this.#firstFree);
    this.#firstFree = id;
  }

  /** Copies its value to the end of `out`. */
  readValue(id: number, out: Writer): Reader {
    return this.blobs.read(this.idAt(id, VALUE), out);
  }

  setValue(id: number, { bytes, length }: Writer): void {
    this.set(id, VALUE, this.blobs.put(this.idAt(id, VALUE), bytes, 0, length));
    if (length > 8 * this.#stride) this.changedBytes += length;
    this.touch(id);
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
    this.touch(id);
    this.#keep(id, object, true, 100);
  }

  load(chunk: string, value: Buffer): void {
    this.#chunks.set(Number(chunk), value.length);
    this.#nextChunk = Number(chunk) + 1;
    this.savedBytes += value.length;
    for (const from = new Reader(new Bytes(value), 5, value.length); from.at < from.end;) {
      const id = from.count();
      if (this.has(id)) this.#bury(id);
      this.set(id, STATUS, 0);
      if (from.byte() === 0) continue;
      this.#revive(id);
      this.set(id, STATUS, IS_ALIVE | IS_SAVED);
      for (let field = 0; field < this.width; field++) this.set(id, field, from.number());
      for (const field of [KEY, VALUE]) {
        const length = from.count();
        this.set(id, field, this.blobs.put(0, from.bytes, from.skip(length), length));
      }
    }
  }

  /** It is called once, when all chunks are loaded. */
  open(): void {
    this.space.rebuilding.forEach(downFrom(this.limit - 1), (id) => {
      if (this.has(id)) return;
      this.set(id, KEY, this.#firstFree);
      this.#firstFree = id;
    });
  }

  save(change: (chunk: string, value: Buffer | null) => void): void {
    if (this.#changedCount === 0) return;
    this.#writeObjects();
    const round = this.#goOnWithRound();
    for (let at = 0; at < this.#changedCount;) {
      const out = passing.clear().byte(STATE_FORMAT).count(this.width);
      const { length } = out;
      while (at < this.#changedCount && out.length < CHUNK_BYTES) this.#write(this.#changed.get(at++) | 0, out);
      if (out.length === length || this.size === 0) continue;
      this.#chunks.set(this.#nextChunk, out.length);
      this.savedBytes += out.length;
      change(chunkName(this.#nextChunk++), copyOf(out));
    }
    this.#changedCount = this.changedBytes = 0;
    if (round.id < this.limit && this.size > 0) return;
    this.#round = undefined;
    for (const [number, length] of this.#chunks) {
      if (number >= round.firstChunk && this.size > 0) break;
      this.#chunks.delete(number);
      this.savedBytes -= length;
      change(chunkName(number), null);
    }
  }

  /** Touches an item for each saved one that is outdated, and a few more so that small chunks do not pile up. */
  #goOnWithRound(): { readonly firstChunk: number; id: number } {
    const round = (this.#round ??= { firstChunk: this.#nextChunk, id: 0 });
    let left = 8 + this.#chunks.size / 8;
    for (let at = 0; at < this.#changedCount; at++) if (this.get(this.#changed.get(at), STATUS) & IS_SAVED) left++;
    for (; left > 0 && round.id < this.limit; round.id++) {
      const isDue = (this.get(round.id, STATUS) & (IS_ALIVE | IS_CHANGED)) === IS_ALIVE;
      if (isDue) this.touch(round.id);
      left -= isDue ? 1 : 1 / 16;
    }
    return round;
  }

  #write(id: number, out: Writer): void {
    const status = this.idAt(id, STATUS);
    this.set(id, STATUS, status & IS_ALIVE ? IS_ALIVE | IS_SAVED : 0);
    if (status & (IS_ALIVE | IS_SAVED)) out.count(id).byte(status & IS_ALIVE);
    if (!(status & IS_ALIVE)) return;
    this.pages.read(this.indexOf(id, 0), 8 * this.width, out);
    this.blobs.read(this.idAt(id, KEY), out.count(this.blobs.lengthOf(this.idAt(id, KEY))));
    this.blobs.read(this.idAt(id, VALUE), out.count(this.blobs.lengthOf(this.idAt(id, VALUE))));
  }

  #revive(id: number): void {
    this.set(id, STATUS, this.idAt(id, STATUS) | IS_ALIVE);
    for (let field = KEY; field < this.width; field++) this.set(id, field, 0);
    this.limit = Math.max(this.limit, id + 1);
    this.size++;
  }

  #bury(id: number): void {
    this.blobs.free(this.idAt(id, KEY));
    this.blobs.free(this.idAt(id, VALUE));
    if (this.#objects.size > 0) this.#objects.delete(id);
    this.set(id, STATUS, this.idAt(id, STATUS) & ~IS_ALIVE);
    this.size--;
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
