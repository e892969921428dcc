import { Bytes } from '#core/scanner';

export const PAGE_BYTES = 4096;
/** These are the bits of a frame's use. */
export const WAS_USED = 1;
export const WAS_CHANGED = 2;

/** It holds the pages that memory has no room for. Nothing on it outlasts the process. */
export interface Disk {
  write(from: Buffer, start: number, place: number): void;
  read(into: Buffer, start: number, place: number): void;
}

/** These say where each page of something is. 0 stands for no frame, and for no place on the disk. */
export interface PageTable {
  readonly frames: number[];
  readonly places: number[];
}

/**
 * This is the one budget for all state of a process, as frames of one buffer off the heap. When all are taken, a page
 * that has not been used for a while goes to the disk. The system gives the buffer memory only as it is used.
 */
export class Memory {
  readonly bytes: Bytes;
  readonly numbers: Float64Array;
  readonly integers: Int32Array;
  readonly uses: Uint8Array;
  readonly #owners: (PageTable | undefined)[] = [undefined];
  readonly #pages: Int32Array;
  readonly #freeFrames: number[] = [];
  readonly #freePlaces: number[] = [];
  #lastPlace = 0;
  #hand = 0;

  /** The budget is under 2 GB, so that a place in it is a small integer. */
  constructor(
    budgetBytes: number,
    private readonly disk: Disk,
  ) {
    const frames = 1 + Math.ceil(budgetBytes / PAGE_BYTES);
    const buffer = new ArrayBuffer(frames * PAGE_BYTES);
    this.bytes = new Bytes(Buffer.from(buffer));
    this.numbers = new Float64Array(buffer);
    this.integers = new Int32Array(buffer);
    this.uses = new Uint8Array(frames);
    this.#pages = new Int32Array(frames);
  }

  /** Gives the page a frame. A new page holds zeros. */
  load(owner: PageTable, page: number): number {
    while (owner.frames.length <= page) {
      owner.frames.push(0);
      owner.places.push(0);
    }
    const frame =
      this.#freeFrames.pop() ?? (this.#owners.length < this.uses.length ? this.#owners.length : this.#evict());
    const place = owner.places[page]!;
    if (place > 0) this.disk.read(this.bytes.buffer, frame * PAGE_BYTES, place);
    else this.numbers.fill(0, (frame * PAGE_BYTES) / 8, ((frame + 1) * PAGE_BYTES) / 8);
    this.#owners[frame] = owner;
    this.#pages[frame] = page;
    this.uses[frame] = 0;
    return (owner.frames[page] = frame);
  }

  free({ frames, places }: PageTable): void {
    for (const frame of frames.splice(0)) {
      this.#owners[frame] = undefined;
      if (frame > 0) this.#freeFrames.push(frame);
    }
    for (const place of places.splice(0)) if (place > 0) this.#freePlaces.push(place);
  }

  /** A hand goes round the frames, and takes the first that has not been used since it last came by. */
  #evict(): number {
    const { uses } = this;
    for (;;) {
      const frame = (this.#hand = this.#hand + 1 < uses.length ? this.#hand + 1 : 1);
      const use = uses[frame]!;
      uses[frame] = use & WAS_CHANGED;
      if (use & WAS_USED) continue;
      const owner = this.#owners[frame];
      if (!owner) return frame;
      const page = this.#pages[frame]!;
      if (use & WAS_CHANGED) {
        const place = (owner.places[page] ||= this.#freePlaces.pop() ?? ++this.#lastPlace);
        this.disk.write(this.bytes.buffer, frame * PAGE_BYTES, place);
      }
      owner.frames[page] = 0;
      this.#owners[frame] = undefined;
      return frame;
    }
  }
}
