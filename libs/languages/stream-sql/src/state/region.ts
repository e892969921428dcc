import { Bytes } from '#core/scanner';
import { Reader, Writer } from '../rows/writer.js';
import { STATE_FORMAT, type Ledger } from './ledger.js';
import { PAGE_BYTES, type Memory } from './memory.js';

/** A region has so many numbers. */
export const REGION_SIZE = 64 * 1024;
const PAGE_SIZE = PAGE_BYTES / 8;
/** However short a value is, it costs the store as much as so many bytes. */
const LEAST_WEIGHT = 1024;

/** It sorts after the keys of all other values, so those are read first. */
export const REGION_SIGN = '~';
export const keyOfValue = (prefix: string, place: number): string => prefix + `${place}`.padStart(6, '0');

/** This is what a region needs of the `Pages` that it is a part of. */
interface Paged {
  readonly memory: Memory;
  toRead(index: number): number;
  read(index: number, length: number, out: Writer): void;
  restore(index: number, bytes: Bytes, start: number, length: number): void;
  usedIn(start: number, size: number): number[];
  nextWhere(isChanged: boolean, start: number, end: number): number;
  unmark(index: number): void;
}

const passing = new Writer();

/**
 * This is a stretch of pages that is read from a checkpoint at once. Its first value has all its numbers that are not
 * zero, and each later one has those that a checkpoint changed. When these outweigh it, it is written anew.
 */
export class Region {
  #values = 0;
  #savedBytes = 0;
  #weight = 0;
  #changedBytes = 0;

  constructor(
    private readonly pages: Paged,
    private readonly ledger: Ledger,
    /** Its keys begin so. */
    readonly prefix: string,
    /** This is the index of its first number. */
    private readonly start: number,
  ) {}

  load(value: Buffer): void {
    this.#count(value);
    for (const from = new Reader(new Bytes(value), 1, value.length); from.at < from.end;) {
      const run = from.count();
      const length = 8 * (run & 0xffff);
      this.pages.restore(this.start + (run >>> 16), from.bytes, from.skip(length), length);
    }
  }

  noteChange(bytes: number): void {
    if (this.#changedBytes === 0) this.ledger.changed.add(this);
    this.#changedBytes += bytes;
    this.ledger.changedBytes += bytes;
  }

  save(changes: Map<string, Buffer | null>, mayRewrite: boolean): number {
    const pages = this.pages.usedIn(this.start, REGION_SIZE);
    const extent = pages.length * PAGE_BYTES;
    const isWholeCheap =
      this.#savedBytes < LEAST_WEIGHT || this.#changedBytes >= Math.min(this.#savedBytes, extent / 2);
    const isWhole = isWholeCheap || (mayRewrite && this.#weight + this.#changedBytes > 2 * extent);
    const out = passing.clear().byte(STATE_FORMAT);
    for (const page of pages) {
      if (isWhole) this.#writeAll(page, out);
      else this.#writeChanged(page, out);
      this.pages.unmark(page);
    }
    this.#changedBytes = 0;
    if (isWhole) this.#forgetValues((key) => changes.set(key, null));
    if (out.length === 1) return 0;
    const value = Buffer.from(out.bytes.buffer.subarray(0, out.length));
    changes.set(keyOfValue(this.prefix, this.#values), value);
    this.#count(value);
    this.ledger.savedBytes += value.length;
    return isWholeCheap ? 0 : isWhole ? -value.length : Math.max(LEAST_WEIGHT, value.length);
  }

  drop(): void {
    const { ledger } = this;
    this.#forgetValues((key) => ledger.obsolete.push(key));
    ledger.changed.delete(this);
    ledger.changedBytes -= this.#changedBytes;
  }

  #count({ length }: Buffer): void {
    this.#values++;
    this.#savedBytes += length;
    this.#weight += Math.max(LEAST_WEIGHT, length);
  }

  #forgetValues(remove: (key: string) => void): void {
    for (let place = 0; place < this.#values; place++) remove(keyOfValue(this.prefix, place));
    this.ledger.savedBytes -= this.#savedBytes;
    this.#values = this.#savedBytes = this.#weight = 0;
  }

  /** `page` is the index of its first number. */
  #writeAll(page: number, out: Writer): void {
    const { integers } = this.pages.memory;
    const first = this.pages.toRead(page);
    for (let at = first, end = first + PAGE_SIZE; at < end; at++) {
      const from = at;
      while (at < end && (integers[2 * at]! | integers[2 * at + 1]!) !== 0) at++;
      if (at > from) this.#writeRun(page + from - first, at - from, out);
    }
  }

  #writeChanged(page: number, out: Writer): void {
    const { pages } = this;
    const end = page + PAGE_SIZE;
    for (let from = pages.nextWhere(true, page, end); from < end;) {
      const to = pages.nextWhere(false, from, end);
      this.#writeRun(from, to - from, out);
      from = pages.nextWhere(true, to, end);
    }
  }

  #writeRun(index: number, size: number, out: Writer): void {
    this.pages.read(index, 8 * size, out.count((index - this.start) * 0x10000 + size));
  }
}
