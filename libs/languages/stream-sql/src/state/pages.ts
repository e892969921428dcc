import { areSame, copyBytes, type Bytes } from '#core/scanner';
import type { Writer } from '../rows/writer.js';
import type { Ledger } from './ledger.js';
import { PAGE_BYTES, WAS_CHANGED, WAS_USED, type Memory, type PageTable } from './memory.js';
import { Region, REGION_SIGN, REGION_SIZE } from './region.js';

/** Changes are marked with a bit for each four numbers, so a page has four integers of marks. */
const MARKS_A_PAGE = 4;
const MARKED_BYTES = 32;

/** These are as many bytes as are wanted, wherever they are for now. They are zero until they are written. */
export class Pages implements PageTable {
  readonly frames: number[] = [];
  readonly places: number[] = [];
  readonly #numbers: Float64Array;
  readonly #uses: Uint8Array;
  readonly #regions: (Region | undefined)[] = [];
  /** They tell what has changed since the last checkpoint. */
  #marks = new Int32Array(MARKS_A_PAGE);

  constructor(
    readonly memory: Memory,
    /** Without it, no checkpoint holds them. */
    private readonly ledger: Ledger | undefined,
    private readonly name: string,
  ) {
    this.#numbers = memory.numbers;
    this.#uses = memory.uses;
  }

  /** Gives the place in `memory.numbers` of the number at that index. It holds until any other page is asked for. */
  toRead(index: number): number {
    const frame = this.#frameOf(index >>> 9);
    this.#uses[frame]! |= WAS_USED;
    return (frame << 9) | (index & 511);
  }

  /** Does the same for a number that will be changed. So may the others of its four, from a multiple of four on. */
  toWrite(index: number): number {
    const frame = this.#frameOf(index >>> 9);
    this.#uses[frame] = WAS_USED | WAS_CHANGED;
    const bit = 1 << (index >>> 2);
    if ((this.#marks[index >>> 7]! & bit) === 0) this.#mark(index >>> 7, bit);
    return (frame << 9) | (index & 511);
  }

  get(index: number): number {
    return this.#numbers[this.toRead(index)]!;
  }

  set(index: number, value: number): void {
    this.#numbers[this.toWrite(index)] = value;
  }

  /** Like the next two, it works on bytes that begin where the number at that index does. */
  write(index: number, { view }: Bytes, start: number, length: number): void {
    for (let done = 0, part; done < length; done += part) {
      const at = this.toWrite(index + (done >>> 3)) << 3;
      part = partAt(at, length - done);
      copyBytes(view, start + done, this.memory.bytes.view, at, part);
    }
    const last = (index + ((length - 1) >> 3)) >>> 2;
    for (let bit = (index >>> 2) + 1; bit <= last; bit = (bit | 31) + 1)
      this.#mark(bit >>> 5, (-1 << bit) & (-1 >>> (31 - Math.min(31, last - (bit & ~31)))));
  }

  read(index: number, length: number, out: Writer): void {
    const start = out.reserve(length);
    for (let done = 0, part; done < length; done += part) {
      const at = this.toRead(index + (done >>> 3)) << 3;
      part = partAt(at, length - done);
      copyBytes(this.memory.bytes.view, at, out.bytes.view, start + done, part);
    }
  }

  equals(index: number, { view }: Bytes, length: number): boolean {
    for (let done = 0, part; done < length; done += part) {
      const at = this.toRead(index + (done >>> 3)) << 3;
      part = partAt(at, length - done);
      if (!areSame(view, done, this.memory.bytes.view, at, part)) return false;
    }
    return true;
  }

  /** Makes them zero, also in the next checkpoint. While some state is unread, it must be told how many are in use. */
  clear(size = 0): void {
    for (let number = 0; number * REGION_SIZE < size; number++) this.loadRegion(number);
    for (const region of this.#regions.splice(0)) region?.drop();
    this.#marks = new Int32Array(MARKS_A_PAGE);
    this.memory.free(this);
  }

  /** Does nothing for a region that it has. Without its saved values, it waits for them if there may be any. */
  loadRegion(number: number, values?: readonly Buffer[]): void {
    const { ledger } = this;
    if (!ledger || this.#regions[number]) return;
    const region = new Region(this, ledger, `${REGION_SIGN}${this.name}/${number}/`, number * REGION_SIZE);
    this.#regions[number] = region;
    for (const value of ledger.take(region.prefix, values)) region.load(value);
  }

  /** Puts back bytes of one page that a checkpoint has. That is no use of it, so it takes no busy page's frame. */
  restore(index: number, { view }: Bytes, start: number, length: number): void {
    const frame = this.#frameOf(index >>> 9);
    this.#uses[frame]! |= WAS_CHANGED;
    copyBytes(view, start, this.memory.bytes.view, ((frame << 9) | (index & 511)) << 3, length);
  }

  /** Gives the first index of each page among so many numbers that may hold more than zeros. */
  usedIn(start: number, size: number): number[] {
    const used = [];
    for (let page = start >>> 9, end = Math.min(this.frames.length, page + (size >>> 9)); page < end; page++)
      if (this.frames[page] || this.places[page]) used.push(page * 512);
    return used;
  }

  /** Gives the next index at which the numbers are changed, or are not. It looks no further than the end of a page. */
  nextWhere(isChanged: boolean, start: number, end: number): number {
    for (let index = start; index < end; index += 128 - (index & 127)) {
      const marks = this.#marks[index >>> 7]!;
      const bits = (isChanged ? marks : ~marks) >>> (index >>> 2);
      if (bits !== 0) return index + 4 * (31 - Math.clz32(bits & -bits));
    }
    return end;
  }

  /** The page of that index counts as saved. */
  unmark(index: number): void {
    for (let at = 0; at < MARKS_A_PAGE; at++) this.#marks[(index >>> 9) * MARKS_A_PAGE + at] = 0;
  }

  #mark(at: number, bits: number): void {
    let bytes = 0;
    for (let fresh = bits & ~this.#marks[at]!; fresh !== 0; fresh &= fresh - 1) bytes += MARKED_BYTES;
    this.#marks[at]! |= bits;
    if (bytes > 0) this.#regions[at >>> 9]?.noteChange(bytes);
  }

  #frameOf(page: number): number {
    return (page < this.frames.length && this.frames[page]) || this.#load(page);
  }

  #load(page: number): number {
    this.loadRegion(page >>> 7);
    if (page * MARKS_A_PAGE >= this.#marks.length) {
      const grown = new Int32Array(MARKS_A_PAGE << (32 - Math.clz32(page)));
      grown.set(this.#marks);
      this.#marks = grown;
    }
    // What no checkpoint holds counts as changed for good.
    if (!this.ledger) this.#marks.fill(-1, page * MARKS_A_PAGE, (page + 1) * MARKS_A_PAGE);
    return (page < this.frames.length && this.frames[page]) || this.memory.load(this, page);
  }
}

const partAt = (at: number, length: number) => Math.min(length, PAGE_BYTES - (at & (PAGE_BYTES - 1)));
