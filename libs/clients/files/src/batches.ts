/** Cuts a sequence into requests. An item that is too large by itself goes alone, for the hub to refuse. */
export class Batcher<Item> {
  #items: Item[] = [];
  #bytes = 0;

  constructor(
    private readonly maxItems: number,
    private readonly maxBytes: number,
  ) {}

  /** Gives the batch before it, if the item does not fit in that. */
  add(item: Item, bytes: number): Item[] | undefined {
    const count = this.#items.length;
    const full =
      count === this.maxItems || (count > 0 && this.#bytes + bytes > this.maxBytes) ? this.take() : undefined;
    this.#items.push(item);
    this.#bytes += bytes;
    return full;
  }

  take(): Item[] {
    this.#bytes = 0;
    return this.#items.splice(0);
  }
}
