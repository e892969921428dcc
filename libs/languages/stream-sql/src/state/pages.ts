import { areSame, copyBytes, type Bytes } from '#core/scanner';
import type { Writer } from '../rows/writer.js';
import { PAGE_BYTES, WAS_CHANGED, WAS_USED, type Memory, type PageTable } from './memory.js';
import { Rebuilding } from './rebuilding.js';

/** This is one run's share of the memory, which it gives back all at once. */
export class Space {
  readonly held = new Set<Pages>();
  readonly rebuilding = new Rebuilding();

  constructor(readonly memory: Memory) {}

  free(): void {
    for (const pages of this.held) pages.free();
  }
}

/** These are as many bytes as are wanted, wherever they are for now. They are zero until they are written. */
export class Pages implements PageTable {
  readonly frames: number[] = [];
  readonly places: number[] = [];
  readonly memory: Memory;
  readonly #numbers: Float64Array;
  readonly #uses: Uint8Array;

  constructor(private readonly space: Space) {
    this.memory = space.memory;
    this.#numbers = space.memory.numbers;
    this.#uses = space.memory.uses;
    space.held.add(this);
  }

  /** Gives the place in `memory.numbers` of the number at that index. It holds until any other page is asked for. */
  toRead(index: number): number {
    const frame = this.#frameOf(index >>> 9);
    this.#uses[frame]! |= WAS_USED;
    return (frame << 9) | (index & 511);
  }

  /** Does the same for a number that will be changed. */
  toWrite(index: number): number {
    const frame = this.#frameOf(index >>> 9);
    this.#uses[frame] = WAS_USED | WAS_CHANGED;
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

  free(): void {
    this.memory.free(this);
    this.space.held.delete(this);
  }

  #frameOf(page: number): number {
    return (page < this.frames.length && this.frames[page]) || this.memory.load(this, page);
  }
}

const partAt = (at: number, length: number) => Math.min(length, PAGE_BYTES - (at & (PAGE_BYTES - 1)));
