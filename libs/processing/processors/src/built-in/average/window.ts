import type { ByteReader, ByteWriter } from '#core/events';

/** Past this many, a bucket spans a hundredth of the window. That bounds the state, and so the cost of a reading. */
const EXACT_BUCKETS = 100;
/** A bucket is three numbers: its arrival time, and then these. */
const COUNT = 1;
const SUM = 2;
const WIDTH = 3;

/** These are one device's recent readings. Those that arrived together share a bucket. */
export class Window {
  /** How many of the last buckets differ from what is stored. */
  unsaved = 0;
  /** They lie end to end, oldest first. */
  readonly #buckets: number[];
  /** These two are of all buckets but the newest, which still grows. */
  #earlierCount = 0;
  #earlierSum = 0;

  constructor(
    readonly deviceId: string,
    buckets: number[] = [],
  ) {
    this.#buckets = buckets;
    this.#addUp();
  }

  get size(): number {
    return this.#buckets.length / WIDTH;
  }

  get count(): number {
    return this.#earlierCount + this.#buckets[this.#buckets.length - WIDTH + COUNT]!;
  }

  get sum(): number {
    return this.#earlierSum + this.#buckets[this.#buckets.length - WIDTH + SUM]!;
  }

  /** Returns false for a replayed reading that is older than the window. */
  add(arrivalMs: number, value: number, lengthMs: number): boolean {
    const buckets = this.#buckets;
    const newest = buckets.length - WIDTH;
    const newestMs = newest < 0 ? -Infinity : buckets[newest]!;
    if (arrivalMs <= newestMs - lengthMs) return false;
    if (arrivalMs - newestMs < (this.size < EXACT_BUCKETS ? 1 : lengthMs / EXACT_BUCKETS)) {
      buckets[newest + COUNT]!++;
      buckets[newest + SUM]! += value;
      this.unsaved ||= 1;
      return true;
    }
    if (newest >= 0) {
      this.#earlierCount = this.count;
      this.#earlierSum = this.sum;
    }
    buckets.push(arrivalMs, 1, value);
    this.unsaved++;
    this.#dropUpTo(arrivalMs - lengthMs);
    return true;
  }

  /** Writes its size and so many of its last buckets. */
  write(writer: ByteWriter, wanted: number): void {
    const buckets = this.#buckets;
    const count = Math.min(wanted, this.size);
    writer.varint(this.size).varint(count);
    for (let at = buckets.length - count * WIDTH; at < buckets.length; at += WIDTH)
      writer
        .double(buckets[at]!)
        .varint(buckets[at + COUNT]!)
        .double(buckets[at + SUM]!);
  }

  /** Takes what `write` wrote, on top of what was written before. */
  read(reader: ByteReader): void {
    const buckets = this.#buckets;
    const size = reader.varint();
    for (let left = reader.varint(); left > 0; left--) {
      const arrivalMs = reader.double();
      while (buckets.length > 0 && buckets[buckets.length - WIDTH]! >= arrivalMs) buckets.length -= WIDTH;
      buckets.push(arrivalMs, reader.varint(), reader.double());
    }
    buckets.splice(0, buckets.length - size * WIDTH);
    this.#addUp();
  }

  #dropUpTo(oldMs: number): void {
    const buckets = this.#buckets;
    let end = 0;
    while (end < buckets.length - WIDTH && buckets[end]! <= oldMs) end += WIDTH;
    if (end === 0) return;
    buckets.splice(0, end);
    this.#addUp();
  }

  /** Subtracting old readings would leave their rounding errors behind. */
  #addUp(): void {
    const buckets = this.#buckets;
    let count = 0;
    let sum = 0;
    for (let at = 0; at < buckets.length - WIDTH; at += WIDTH) {
      count += buckets[at + COUNT]!;
      sum += buckets[at + SUM]!;
    }
    this.#earlierCount = count;
    this.#earlierSum = sum;
  }
}
