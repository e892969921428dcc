/** Items leave in the order of their coming. An array's own `shift` copies a long array. */
export class Queue<Item> {
  #items: (Item | undefined)[] = [];
  #start = 0;

  get length(): number {
    return this.#items.length - this.#start;
  }

  get first(): Item | undefined {
    return this.#items[this.#start];
  }

  get last(): Item | undefined {
    return this.#items.at(-1);
  }

  push(item: Item): void {
    this.#items.push(item);
  }

  shift(): Item {
    const item = this.#items[this.#start];
    if (item === undefined) throw new RangeError('The queue is empty.');
    this.#items[this.#start++] = undefined;
    if (this.#start * 2 >= this.#items.length) {
      this.#items = this.toArray();
      this.#start = 0;
    }
    return item;
  }

  toArray(): Item[] {
    return this.#items.slice(this.#start) as Item[];
  }
}
