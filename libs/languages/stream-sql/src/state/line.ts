import type { Pages } from './pages.js';

/** An entry is its time, its order among those of one time, and its item. */
export const ENTRY_SIZE = 4;

export const isBefore = (time: number, order: number, otherTime: number, otherOrder: number): boolean =>
  time < otherTime || (time === otherTime && order < otherOrder);

export function writeEntry(pages: Pages, place: number, time: number, order: number, item: number): void {
  const { numbers } = pages.memory;
  const at = pages.toWrite(place * ENTRY_SIZE);
  numbers[at] = time;
  numbers[at + 1] = order;
  numbers[at + 2] = item;
}

export type LineSummary = readonly [
  first: readonly [time: number, order: number, item: number],
  last: readonly [time: number, order: number],
  isSwapped: boolean,
  leavingAt: number,
  leavingEnd: number,
  joiningEnd: number,
];

/** Holds entries that have come in the order in which they will leave. */
export class Line {
  /** These are of the first entry. The time is Infinity if there is none. */
  time = Infinity;
  order = 0;
  item = 0;
  /** It is read from one run of pages, and written to the other. */
  #leaving: Pages;
  #joining: Pages;
  #leavingAt = 0;
  #leavingEnd = 0;
  #joiningEnd = 0;
  #lastTime = -Infinity;
  #lastOrder = 0;

  constructor(
    one: Pages,
    private readonly other: Pages,
    saved?: LineSummary | null,
  ) {
    let isSwapped = false;
    if (saved) {
      [this.time, this.order, this.item] = saved[0];
      [, [this.#lastTime, this.#lastOrder], isSwapped, this.#leavingAt, this.#leavingEnd, this.#joiningEnd] = saved;
    }
    this.#leaving = isSwapped ? other : one;
    this.#joining = isSwapped ? one : other;
  }

  save(mayClear: boolean): LineSummary | null {
    if (mayClear && this.#leavingAt === this.#leavingEnd) this.#leaving.clear();
    if (mayClear && this.#joiningEnd === 0) this.#joining.clear();
    if (this.time === Infinity) return null;
    return [
      [this.time, this.order, this.item],
      [this.#lastTime, this.#lastOrder],
      this.#leaving === this.other,
      this.#leavingAt,
      this.#leavingEnd,
      this.#joiningEnd,
    ];
  }

  /** Returns false if the entry belongs before its last. */
  join(time: number, order: number, item: number): boolean {
    if (isBefore(time, order, this.#lastTime, this.#lastOrder)) return false;
    writeEntry(this.#joining, this.#joiningEnd++, time, order, item);
    this.#lastTime = time;
    this.#lastOrder = order;
    if (this.time === Infinity) this.moveUp();
    return true;
  }

  /** The next entry takes the place of the first. */
  moveUp(): void {
    if (this.#leavingAt === this.#leavingEnd) {
      const emptied = this.#leaving;
      this.#leaving = this.#joining;
      this.#joining = emptied;
      this.#leavingEnd = this.#joiningEnd;
      this.#leavingAt = this.#joiningEnd = 0;
    }
    if (this.#leavingEnd === 0) {
      this.time = Infinity;
      this.#lastTime = -Infinity;
      return;
    }
    const { numbers } = this.#leaving.memory;
    const at = this.#leaving.toRead(this.#leavingAt++ * ENTRY_SIZE);
    this.time = numbers[at]!;
    this.order = numbers[at + 1]!;
    this.item = numbers[at + 2]!;
  }
}
