import type { Bytes } from '#core/scanner';
import { Reader, type Writer } from '../rows/writer.js';
import type { Pages } from './pages.js';

/** A blob takes so many numbers: its length, and its bytes. Sizes are rounded up by at most an eighth, to be few. */
function sizeFor(length: number): number {
  const size = 1 + ((length + 7) >> 3);
  const step = 1 << Math.max(0, 28 - Math.clz32(size));
  return (size + step - 1) & -step;
}

export type BlobsSummary = readonly [end: number, free: readonly (readonly [size: number, blob: number])[]];

/** Keeps runs of bytes. A blob is known by a number, and 0 is an empty one. */
export class Blobs {
  readonly #pages: Pages;
  /** For each size this has a free blob, which holds the next in place of its length. */
  readonly #free: Map<number, number>;
  #end: number;

  constructor(pages: Pages, [end, free]: BlobsSummary = [1, []]) {
    this.#pages = pages;
    this.#end = end;
    this.#free = new Map(free);
  }

  get summary(): BlobsSummary {
    return [this.#end, [...this.#free].filter(([, blob]) => blob > 0)];
  }

  /** Frees `replaced`, whose place the new blob takes if it fits. */
  put(replaced: number, bytes: Bytes, start: number, length: number): number {
    const size = sizeFor(length);
    let blob = replaced;
    if (blob === 0 || length === 0 || sizeFor(this.lengthOf(blob)) !== size) {
      this.free(replaced);
      if (length === 0) return 0;
      blob = this.#free.get(size) ?? 0;
      if (blob > 0) this.#free.set(size, this.#pages.get(blob) | 0);
      else blob = (this.#end += size) - size;
    }
    this.#pages.set(blob, length);
    this.#pages.write(blob + 1, bytes, start, length);
    return blob;
  }

  free(blob: number): void {
    if (blob === 0) return;
    const size = sizeFor(this.lengthOf(blob));
    this.#pages.set(blob, this.#free.get(size) ?? 0);
    this.#free.set(size, blob);
  }

  lengthOf(blob: number): number {
    return blob === 0 ? 0 : this.#pages.get(blob) | 0;
  }

  /** Copies it to the end of `out`. */
  read(blob: number, out: Writer): Reader {
    const start = out.length;
    this.#pages.read(blob + 1, this.lengthOf(blob), out);
    return new Reader(out.bytes, start, out.length);
  }

  beginsWith(blob: number, bytes: Bytes, length: number): boolean {
    return this.#pages.equals(blob + 1, bytes, length);
  }
}
