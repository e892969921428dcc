import { getOrAdd, lastOf, must } from '#core/base';
import { decode, encode } from './codec.js';

/** A stored value costs about as much as writing this many items. */
const PAGE_ITEMS = 32;
/** Items may grow so often in one page. Any change has its whole page written again. */
const PAGE_GROWTH = 128;

interface Page {
  readonly key: string;
  readonly packing: Packing<unknown>;
  readonly entries: (Entry<unknown> | undefined)[];
  held: number;
  growth: number;
  /** This is its size as last stored, or 0. */
  size: number;
  /** This tells whether it is among the changed pages, which is quicker to ask here. */
  isChanged: boolean;
}

export interface Entry<Item> {
  readonly item: Item;
  /** Rises in the order of adding, also across a restore. */
  readonly order: number;
  readonly page: Page;
}

/** This is how items are stored, where there is a shorter way than as they are. */
export interface Packing<Item, Packed = unknown> {
  pack(item: Item): Packed;
  unpack(packed: Packed): Item;
}

const AS_THEY_ARE: Packing<unknown> = { pack: (item) => item, unpack: (item) => item };

export type StateChange = readonly [key: string, value: string | null];

/** This holds what an operator must not forget, as items in pages. A restore builds its indexes anew from these. */
export class Store<Item> {
  /** This is how many items it holds. */
  size = 0;
  #page: Page | undefined;
  #next = 0;

  constructor(
    private readonly name: string,
    private readonly changed: Set<Page>,
    private readonly packing: Packing<Item>,
  ) {}

  add(item: Item): Entry<Item> {
    if (this.#page?.growth === PAGE_GROWTH) this.#next = Math.ceil(this.#next / PAGE_ITEMS) * PAGE_ITEMS;
    const order = this.#next++;
    if (order % PAGE_ITEMS === 0) {
      const key = `${this.name}/${order / PAGE_ITEMS}`;
      this.#page = { key, packing: this.packing, entries: [], held: 0, growth: 0, size: 0, isChanged: false };
    }
    const page = must(this.#page, 'the first item opens a page');
    const entry = { item, order, page };
    page.entries.push(entry);
    page.held++;
    this.size++;
    this.#mark(page, true);
    return entry;
  }

  /** It must be called after a change in place. */
  touch({ page }: Entry<Item>): void {
    this.#mark(page, true);
  }

  /** Makes room for one more row in an item. Returns false if its page is full, and a new item must take the row. */
  grow({ page }: Entry<Item>): boolean {
    if (page.growth === PAGE_GROWTH) return false;
    page.growth++;
    this.#mark(page, true);
    return true;
  }

  remove({ page, order }: Entry<Item>): void {
    page.entries[order % PAGE_ITEMS] = undefined;
    this.size--;
    this.#mark(page, --page.held > 0 || page.size > 0);
  }

  /** Pages come in the order of their numbers. */
  restore(number: number, text: string): Entry<Item>[] {
    this.#next = number * PAGE_ITEMS;
    const entries = (decode(text) as unknown[]).map((packed) => this.add(this.packing.unpack(packed)));
    const { page } = lastOf(entries);
    page.size = text.length;
    page.growth = PAGE_GROWTH;
    this.#mark(page, false);
    this.#next = (number + 1) * PAGE_ITEMS;
    return entries;
  }

  #mark(page: Page, isChanged: boolean): void {
    if (page.isChanged === isChanged) return;
    page.isChanged = isChanged;
    if (isChanged) this.changed.add(page);
    else this.changed.delete(page);
  }
}

const textOf = ({ entries, packing }: Page) =>
  encode(entries.filter((entry) => entry !== undefined).map(({ item }) => packing.pack(item)));

/** These are the stores of one run of a query. */
export class State {
  /** It counts characters, as of the last `takeChanges`. */
  size = 0;
  readonly #changed = new Set<Page>();
  readonly #stored = new Map<string, [number: number, text: string][]>();

  constructor(stored: ReadonlyMap<string, string>) {
    for (const [key, text] of stored) {
      const [, name, number] = /^(.*)\/(\d+)$/s.exec(key) ?? [];
      if (name === undefined) continue;
      getOrAdd(this.#stored, name, () => []).push([Number(number), text]);
      this.size += text.length;
    }
  }

  /** Gives the store with what it held at the last checkpoint, in the order of adding. */
  open<Item>(name: string, packing = AS_THEY_ARE as Packing<Item>): [Store<Item>, Entry<Item>[]] {
    const store = new Store<Item>(name, this.#changed, packing);
    const pages = this.#stored.get(name)?.sort(([a], [b]) => a - b) ?? [];
    this.#stored.delete(name);
    return [store, pages.flatMap(([number, text]) => store.restore(number, text))];
  }

  /** Counts the pages to be written or deleted. */
  get changedPages(): number {
    return this.#changed.size;
  }

  takeChanges(): StateChange[] {
    const changes = [...this.#changed].map((page): StateChange => {
      const text = page.held > 0 ? textOf(page) : null;
      this.size += (text?.length ?? 0) - page.size;
      page.size = text?.length ?? 0;
      page.isChanged = false;
      return [page.key, text];
    });
    this.#changed.clear();
    return changes;
  }
}
