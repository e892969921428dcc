import { Pages, type Space } from './pages.js';

/** An entry is its time, its order among those of one time, and its item. */
const SIZE = 4;
const CHILDREN = 4;
/** With the root here, the children of an entry lie together in one page. */
const ROOT = CHILDREN - 1;

const firstChildOf = (place: number) => (place - ROOT + 1) * CHILDREN;
const parentOf = (place: number) => (place >> 2) + ROOT - 1;

/** Gives its entries earliest first. Those that come in that order, as most do, only stand in a line. */
export class Heap {
  /** These are of the earliest entry. The time is Infinity if there is none. */
  time = Infinity;
  order = 0;
  item = 0;
  readonly #tree: Pages;
  #treeEnd = ROOT;
  /** The line is read from one run of pages, and written to the other. */
  #leaving: Pages;
  #joining: Pages;
  #leavingAt = 0;
  #leavingEnd = 0;
  #joiningEnd = 0;
  #lastTime = -Infinity;
  #lastOrder = 0;
  #isFromLine = false;

  constructor(space: Space) {
    this.#tree = new Pages(space);
    this.#leaving = new Pages(space);
    this.#joining = new Pages(space);
  }

  push(time: number, order: number, item: number): void {
    const isInOrder = !isBefore(time, order, this.#lastTime, this.#lastOrder);
    if (isInOrder) {
      write(this.#joining, this.#joiningEnd++, time, order, item);
      this.#lastTime = time;
      this.#lastOrder = order;
    } else this.#rise(this.#treeEnd++, time, order, item);
    if (isBefore(time, order, this.time, this.order)) this.#findEarliest();
  }

  pop(): void {
    if (this.#isFromLine) this.#leavingAt++;
    else this.#sinkLast();
    this.#findEarliest();
  }

  #findEarliest(): void {
    if (this.#leavingAt === this.#leavingEnd) {
      const emptied = this.#leaving;
      this.#leaving = this.#joining;
      this.#joining = emptied;
      this.#leavingEnd = this.#joiningEnd;
      this.#leavingAt = this.#joiningEnd = 0;
      if (this.#leavingEnd === 0) this.#lastTime = -Infinity;
    }
    this.time = Infinity;
    if (this.#leavingAt < this.#leavingEnd) this.#consider(this.#leaving, this.#leavingAt, true);
    if (this.#treeEnd > ROOT) this.#consider(this.#tree, ROOT, false);
  }

  #consider(pages: Pages, place: number, isLine: boolean): void {
    const { numbers } = pages.memory;
    const at = pages.toRead(place * SIZE);
    if (!isBefore(numbers[at]!, numbers[at + 1]!, this.time, this.order)) return;
    this.time = numbers[at]!;
    this.order = numbers[at + 1]!;
    this.item = numbers[at + 2]!;
    this.#isFromLine = isLine;
  }

  #rise(start: number, time: number, order: number, item: number): void {
    const tree = this.#tree;
    const { numbers } = tree.memory;
    let place = start;
    while (place > ROOT) {
      const at = tree.toRead(parentOf(place) * SIZE);
      if (!isBefore(time, order, numbers[at]!, numbers[at + 1]!)) break;
      write(tree, place, numbers[at]!, numbers[at + 1]!, numbers[at + 2]!);
      place = parentOf(place);
    }
    write(tree, place, time, order, item);
  }

  /** The last entry mostly belongs far down, so the gap goes all the way there before that rises into it. */
  #sinkLast(): void {
    const tree = this.#tree;
    const { numbers } = tree.memory;
    const end = --this.#treeEnd;
    if (end === ROOT) return;
    let place = ROOT;
    for (let first; (first = firstChildOf(place)) < end;) {
      const start = tree.toRead(first * SIZE);
      let best = start;
      for (let at = start + SIZE, stop = start + Math.min(CHILDREN, end - first) * SIZE; at < stop; at += SIZE)
        if (isBefore(numbers[at]!, numbers[at + 1]!, numbers[best]!, numbers[best + 1]!)) best = at;
      write(tree, place, numbers[best]!, numbers[best + 1]!, numbers[best + 2]!);
      place = first + ((best - start) >> 2);
    }
    const last = tree.toRead(end * SIZE);
    this.#rise(place, numbers[last]!, numbers[last + 1]!, numbers[last + 2]!);
  }
}

const isBefore = (time: number, order: number, otherTime: number, otherOrder: number) =>
  time < otherTime || (time === otherTime && order < otherOrder);

function write(pages: Pages, place: number, time: number, order: number, item: number): void {
  const { numbers } = pages.memory;
  const at = pages.toWrite(place * SIZE);
  numbers[at] = time;
  numbers[at + 1] = order;
  numbers[at + 2] = item;
}
