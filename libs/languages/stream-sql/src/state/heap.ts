import { ENTRY_SIZE as SIZE, isBefore, Line, writeEntry, type LineSummary } from './line.js';
import type { Pages } from './pages.js';
import type { Store, Stores } from './store.js';

/** Events come from a few partitions in turn, and those of each are mostly in order. */
const MOST_LINES = 8;
const CHILDREN = 4;
/** With the root here, the children of an entry lie together in one page. */
const ROOT = CHILDREN - 1;

const firstChildOf = (place: number) => (place - ROOT + 1) * CHILDREN;
const parentOf = (place: number) => (place >> 2) + ROOT - 1;

interface Summary {
  readonly treeEnd: number;
  readonly lines: readonly (LineSummary | null)[];
}

/** Gives its entries earliest first. Each joins the first line whose order it keeps, and only the rest need a tree. */
export class Heap {
  /** These are of the earliest entry. The time is Infinity if there is none. */
  time = Infinity;
  order = 0;
  item = 0;
  readonly #store: Store<Summary>;
  readonly #lines: Line[];
  readonly #tree: Pages;
  #treeEnd: number;
  /** This has the earliest entry, unless the tree does. */
  #earliestLine: Line | undefined;

  constructor(stores: Stores, name: string) {
    this.#store = stores.open(`${name}.heap`, (mayClear) => this.#save(mayClear));
    const { treeEnd = ROOT, lines = [] } = this.#store.saved ?? {};
    this.#tree = this.#store.pages(0);
    this.#treeEnd = treeEnd;
    this.#lines = lines.map((saved, at) => this.#newLine(at, saved));
    this.#findEarliest();
  }

  push(time: number, order: number, item: number): void {
    let at = 0;
    while (at < MOST_LINES && !(this.#lines[at] ??= this.#newLine(at)).join(time, order, item)) at++;
    if (at === MOST_LINES) this.#rise(this.#treeEnd++, time, order, item);
    if (isBefore(time, order, this.time, this.order)) this.#findEarliest();
  }

  pop(): void {
    if (this.#earliestLine) this.#earliestLine.moveUp();
    else this.#sinkLast();
    this.#findEarliest();
  }

  #newLine(at: number, saved?: LineSummary | null): Line {
    return new Line(this.#store.pages(2 * at + 1), this.#store.pages(2 * at + 2), saved);
  }

  #save(mayClear: boolean): Summary {
    if (mayClear && this.#treeEnd === ROOT) this.#tree.clear();
    return { treeEnd: this.#treeEnd, lines: this.#lines.map((line) => line.save(mayClear)) };
  }

  #findEarliest(): void {
    this.time = Infinity;
    for (const line of this.#lines) this.#consider(line.time, line.order, line.item, line);
    if (this.#treeEnd === ROOT) return;
    const { numbers } = this.#tree.memory;
    const at = this.#tree.toRead(ROOT * SIZE);
    this.#consider(numbers[at]!, numbers[at + 1]!, numbers[at + 2]!, undefined);
  }

  #consider(time: number, order: number, item: number, line: Line | undefined): void {
    if (!isBefore(time, order, this.time, this.order)) return;
    this.time = time;
    this.order = order;
    this.item = item;
    this.#earliestLine = line;
  }

  #rise(start: number, time: number, order: number, item: number): void {
    const tree = this.#tree;
    const { numbers } = tree.memory;
    let place = start;
    while (place > ROOT) {
      const at = tree.toRead(parentOf(place) * SIZE);
      if (!isBefore(time, order, numbers[at]!, numbers[at + 1]!)) break;
      writeEntry(tree, place, numbers[at]!, numbers[at + 1]!, numbers[at + 2]!);
      place = parentOf(place);
    }
    writeEntry(tree, place, time, order, item);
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
      writeEntry(tree, place, numbers[best]!, numbers[best + 1]!, numbers[best + 2]!);
      place = first + ((best - start) >> 2);
    }
    const last = tree.toRead(end * SIZE);
    this.#rise(place, numbers[last]!, numbers[last + 1]!, numbers[last + 2]!);
  }
}
