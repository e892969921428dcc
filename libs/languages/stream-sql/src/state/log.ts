import { Reader, type Writer } from '../rows/writer.js';
import type { Pages } from './pages.js';
import { REGION_SIZE } from './region.js';
import type { Store, Stores } from './store.js';

/** Sizes count numbers of eight bytes. Only a segment with one entry is larger. */
const SEGMENT_SIZE = REGION_SIZE;
/** A smaller segment stays open after a checkpoint. */
const WORTH_SEALING = 4 * 1024;
/** A segment begins with the count of its entries that have not gone. */
const ALIVE = 0;
const FIRST_ENTRY = 1;
/** An entry begins with these two integers. */
const LENGTH = 0;
const IS_MARKED = 1;

const sizeFor = (length: number) => 1 + ((length + 7) >> 3);
const numberOf = (address: number) => Math.floor(address / SEGMENT_SIZE);
const indexOf = (address: number) => address & (SEGMENT_SIZE - 1);

type Summary = readonly [count: number, lastNumber: number, openSize: number];

/**
 * These are entries that keep their length, in the order of their coming. Each has an address, which rises and is never 0.
 * They lie in segments, each of which is a part of the store, and goes with its last entry.
 */
export class Log {
  /** These are for what its user knows of the entries. They must be zero when there is none. */
  readonly beside: Pages;
  readonly #store: Store<Summary>;
  #count: number;
  #lastNumber: number;
  /** It is 0 if the last segment takes no more entries. */
  #openSize: number;
  #last: Pages;
  #usedNumber = 0;
  #used: Pages;

  constructor(stores: Stores, name: string) {
    this.#store = stores.open(name, (mayClear) => this.#save(mayClear));
    [this.#count, this.#lastNumber, this.#openSize] = this.#store.saved ?? [0, 0, 0];
    this.#used = this.beside = this.#store.pages(0);
    this.#last = this.#store.pages(this.#lastNumber);
  }

  append({ bytes, length }: Writer): number {
    if (this.#openSize + sizeFor(length) > SEGMENT_SIZE) this.#seal();
    if (this.#openSize === 0) {
      this.#last = this.#store.pages(++this.#lastNumber);
      this.#openSize = FIRST_ENTRY;
    }
    const index = this.#openSize;
    const pages = this.#last;
    pages.memory.numbers[pages.toWrite(ALIVE)]!++;
    pages.memory.integers[(pages.toWrite(index) << 1) + LENGTH] = length;
    pages.write(index + 1, bytes, 0, length);
    this.#openSize += sizeFor(length);
    this.#count++;
    return this.#lastNumber * SEGMENT_SIZE + index;
  }

  /** Copies the entry to the end of `out`. */
  read(address: number, out: Writer): Reader {
    const pages = this.#segmentOf(address);
    const start = out.length;
    pages.read(indexOf(address) + 1, headerOf(pages, indexOf(address), LENGTH), out);
    return new Reader(out.bytes, start, out.length);
  }

  /** Gives one of the numbers that the entry begins with. */
  get(address: number, field: number): number {
    return this.#segmentOf(address).get(indexOf(address) + 1 + field);
  }

  set(address: number, field: number, value: number): void {
    this.#segmentOf(address).set(indexOf(address) + 1 + field, value);
  }

  mark(address: number): void {
    if (this.isMarked(address)) return;
    const pages = this.#segmentOf(address);
    pages.memory.integers[(pages.toWrite(indexOf(address)) << 1) + IS_MARKED] = 1;
  }

  isMarked(address: number): boolean {
    return headerOf(this.#segmentOf(address), indexOf(address), IS_MARKED) !== 0;
  }

  remove(address: number): void {
    const pages = this.#segmentOf(address);
    const alive = --pages.memory.numbers[pages.toWrite(ALIVE)]!;
    this.#count--;
    // A segment that has just begun would be made and dropped for each entry.
    if (alive === 0 && (this.#openSize === 0 || pages !== this.#last)) this.#drop(numberOf(address));
  }

  #save(mayClear: boolean): Summary {
    if (this.#openSize >= WORTH_SEALING || (mayClear && this.#count === 0)) this.#seal();
    if (mayClear && this.#count === 0) this.beside.clear();
    return [this.#count, this.#lastNumber, this.#openSize];
  }

  #seal(): void {
    if (this.#openSize > 0 && this.#last.get(ALIVE) === 0) this.#drop(this.#lastNumber);
    this.#openSize = 0;
  }

  #drop(number: number): void {
    this.#store.drop(number, FIRST_ENTRY + sizeFor(headerOf(this.#store.pages(number), FIRST_ENTRY, LENGTH)));
  }

  #segmentOf(address: number): Pages {
    const number = numberOf(address);
    if (number === this.#lastNumber) return this.#last;
    if (number !== this.#usedNumber) this.#used = this.#store.pages((this.#usedNumber = number));
    return this.#used;
  }
}

function headerOf(pages: Pages, index: number, which: typeof LENGTH | typeof IS_MARKED): number {
  return pages.memory.integers[(pages.toRead(index) << 1) + which]!;
}
