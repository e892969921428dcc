import { must } from '#core/base';
import { Bytes } from '#core/scanner';
import { Reader, Writer } from '../rows/writer.js';
import { Pages, type Space } from './pages.js';
import { chunkName, copyOf, STATE_FORMAT, type Store } from './store.js';

/** Sizes count numbers of eight bytes. Entries begin within so many, and the last may reach beyond. */
const SEGMENT_SIZE = 32 * 1024;
/** A smaller segment stays open after a checkpoint, and is written again with the next. */
const WORTH_SEALING = 4 * 1024;
/** Each entry has two bits. */
const IS_GONE = 1;
const IS_MARKED = 2;
const BITS = '/bits';

const passing = new Writer();

class Segment {
  size = 0;
  entries = 0;
  alive = 0;
  bits = new Uint8Array(16);
  savedSize = 0;
  savedBitBytes = 0;
  hasNewBits = false;

  constructor(
    readonly number: number,
    readonly pages: Pages,
  ) {}

  /** An entry begins with two integers: its length in bytes, and how many came before it. */
  headerAt(index: number, which: 0 | 1): number {
    return this.pages.memory.integers[(this.pages.toRead(index) << 1) + which]!;
  }

  bitsOf(ordinal: number): number {
    return ordinal >> 2 < this.bits.length ? (this.bits[ordinal >> 2]! >> ((ordinal & 3) << 1)) & 3 : 0;
  }

  addBits(ordinal: number, bits: number): void {
    if (ordinal >> 2 >= this.bits.length) {
      const grown = new Uint8Array(Math.max(16, ordinal >> 1));
      grown.set(this.bits);
      this.bits = grown;
    }
    this.bits[ordinal >> 2]! |= bits << ((ordinal & 3) << 1);
    this.hasNewBits = true;
  }

  get savedBytes(): number {
    return 8 * this.savedSize + this.savedBitBytes;
  }
}

const sizeFor = (length: number) => 1 + ((length + 7) >> 3);

/**
 * These are entries that do not change, in the order of their coming. Each has an address, which rises and is never 0.
 * A checkpoint writes the new segments as they are, and which entries have gone. A segment goes with its last entry.
 */
export class Log implements Store {
  savedBytes = 0;
  changedBytes = 0;
  readonly #segments = new Map<number, Segment>();
  readonly #changed = new Set<Segment>();
  #dropped: Segment[] = [];
  #open: Segment | undefined;
  #lastUsed: Segment | undefined;
  #nextNumber = 1;

  constructor(private readonly space: Space) {}

  append({ bytes, length }: Writer): number {
    const segment = (this.#open ??= this.#newSegment(this.#nextNumber));
    const { pages, size } = segment;
    const at = pages.toWrite(size) << 1;
    pages.memory.integers[at] = length;
    pages.memory.integers[at + 1] = segment.entries++;
    pages.write(size + 1, bytes, 0, length);
    if (size === segment.savedSize) this.#changed.add(segment);
    segment.size += sizeFor(length);
    segment.alive++;
    this.changedBytes += 8 * sizeFor(length);
    if (segment.size >= SEGMENT_SIZE) this.#open = undefined;
    return segment.number * SEGMENT_SIZE + size;
  }

  /** Copies the entry to the end of `out`. */
  read(address: number, out: Writer): Reader {
    const segment = this.#segmentOf(address);
    const index = address & (SEGMENT_SIZE - 1);
    const start = out.length;
    segment.pages.read(index + 1, segment.headerAt(index, 0), out);
    return new Reader(out.bytes, start, out.length);
  }

  /** Gives one of the numbers that the entry begins with. */
  get(address: number, field: number): number {
    return this.#segmentOf(address).pages.get((address & (SEGMENT_SIZE - 1)) + 1 + field);
  }

  /** No checkpoint is sure to have this change, so it is only for what a restore works out anew. */
  set(address: number, field: number, value: number): void {
    this.#segmentOf(address).pages.set((address & (SEGMENT_SIZE - 1)) + 1 + field, value);
  }

  mark(address: number): void {
    if (!this.isMarked(address)) this.#addBits(address, IS_MARKED);
  }

  isMarked(address: number): boolean {
    const segment = this.#segmentOf(address);
    return (segment.bitsOf(segment.headerAt(address & (SEGMENT_SIZE - 1), 1)) & IS_MARKED) !== 0;
  }

  remove(address: number): void {
    const segment = this.#addBits(address, IS_GONE);
    // A segment that has just begun would be made and dropped for each entry.
    if (--segment.alive === 0 && segment !== this.#open) this.#drop(segment);
  }

  *addresses(): Generator<number> {
    for (const segment of this.#segments.values())
      for (let index = 0; index < segment.size; index += sizeFor(segment.headerAt(index, 0)))
        if (!(segment.bitsOf(segment.headerAt(index, 1)) & IS_GONE)) yield segment.number * SEGMENT_SIZE + index;
  }

  load(chunk: string, value: Buffer): void {
    this.savedBytes += value.length - 1;
    if (chunk.endsWith(BITS)) {
      const segment = this.#segmentOf(parseInt(chunk) * SEGMENT_SIZE);
      segment.bits = new Uint8Array(value.subarray(1));
      segment.savedBitBytes = segment.bits.length;
      for (let ordinal = 0; ordinal < segment.entries; ordinal++) segment.alive -= segment.bitsOf(ordinal) & IS_GONE;
      return;
    }
    const segment = this.#newSegment(Number(chunk));
    segment.pages.write(0, new Bytes(value), 1, value.length - 1);
    segment.size = segment.savedSize = (value.length - 1) / 8;
    for (let index = 0; index < segment.size; index += sizeFor(value.readInt32LE(1 + 8 * index))) segment.entries++;
    segment.alive = segment.entries;
  }

  save(change: (chunk: string, value: Buffer | null) => void): void {
    if (this.#open?.alive === 0) this.#drop(this.#open);
    for (const segment of this.#changed) {
      const name = chunkName(segment.number);
      this.savedBytes -= segment.savedBytes;
      if (segment.size > segment.savedSize) {
        segment.pages.read(0, 8 * (segment.savedSize = segment.size), passing.clear().byte(STATE_FORMAT));
        change(name, copyOf(passing));
      }
      if (segment.hasNewBits) {
        change(name + BITS, Buffer.concat([Buffer.of(STATE_FORMAT), segment.bits]));
        segment.savedBitBytes = segment.bits.length;
        segment.hasNewBits = false;
      }
      this.savedBytes += segment.savedBytes;
    }
    for (const { number, savedBitBytes, savedBytes } of this.#dropped) {
      change(chunkName(number), null);
      if (savedBitBytes > 0) change(chunkName(number) + BITS, null);
      this.savedBytes -= savedBytes;
    }
    this.#changed.clear();
    this.#dropped = [];
    this.changedBytes = 0;
    if (this.#open && this.#open.size >= WORTH_SEALING) this.#open = undefined;
  }

  #addBits(address: number, bits: number): Segment {
    const segment = this.#segmentOf(address);
    if (!segment.hasNewBits) {
      this.#changed.add(segment);
      this.changedBytes += segment.bits.length;
    }
    segment.addBits(segment.headerAt(address & (SEGMENT_SIZE - 1), 1), bits);
    return segment;
  }

  #drop(segment: Segment): void {
    if (segment === this.#open) this.#open = undefined;
    if (segment.savedSize > 0) this.#dropped.push(segment);
    this.changedBytes = Math.max(1, this.changedBytes - 8 * (segment.size - segment.savedSize));
    this.#segments.delete(segment.number);
    this.#changed.delete(segment);
    segment.pages.free();
  }

  #newSegment(number: number): Segment {
    const segment = new Segment(number, new Pages(this.space));
    this.#segments.set(number, segment);
    this.#nextNumber = number + 1;
    return segment;
  }

  #segmentOf(address: number): Segment {
    const number = Math.floor(address / SEGMENT_SIZE);
    if (this.#lastUsed?.number === number) return this.#lastUsed;
    return (this.#lastUsed = must(this.#segments.get(number), 'an entry that is in use has its segment'));
  }
}
