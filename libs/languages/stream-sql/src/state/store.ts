import type { Memory } from './memory.js';
import { Pages } from './pages.js';
import type { Ledger } from './ledger.js';

/**
 * Gives a checkpoint what the keeper of a store knows beside its pages. Only with `mayClear` can it clear pages
 * without their size, since otherwise some may be unread.
 */
export type Summarize<Summary> = (mayClear: boolean) => Summary | undefined;

export interface Stores {
  open<Summary>(name: string, summarize: Summarize<Summary>): Store<Summary>;
}

/** This is something that an operator must not forget: some numbered runs of pages, and a few numbers about them. */
export class Store<Summary = unknown> {
  readonly #parts = new Map<number, Pages>();

  constructor(
    readonly memory: Memory,
    /** Without it, no checkpoint holds the store. */
    readonly ledger: Ledger | undefined,
    readonly id: number,
    /** This is what its keeper gave to the checkpoint from which the run began. */
    readonly saved?: Summary,
  ) {}

  pages(part: number): Pages {
    let pages = this.#parts.get(part);
    if (!pages) this.#parts.set(part, (pages = new Pages(this.memory, this.ledger, `${this.id}/${part}`)));
    return pages;
  }

  /** Forgets a part that has so many numbers. */
  drop(part: number, size: number): void {
    this.pages(part).clear(size);
    this.#parts.delete(part);
  }

  /** Makes zero all its pages that have been read. */
  clear(): void {
    for (const pages of this.#parts.values()) pages.clear();
  }

  /** Gives its memory back. */
  dispose(): void {
    for (const pages of this.#parts.values()) this.memory.free(pages);
  }
}
