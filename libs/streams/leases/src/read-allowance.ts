/** With its framing, a reply of the most still fits a buffer of 1 MB. The least still fills a checkpoint fairly well. */
const BYTES = { least: 127 * 1024, most: 1023 * 1024, shared: 8 * 1024 * 1024 };

/** Shares the memory for fetched events among a process's tasks, since after an outage all are behind at once. */
export class ReadAllowance {
  readonly #behind = new Set<object>();

  /** How much a reader may hold before it fetches no more. */
  get bytes(): number {
    return Math.max(BYTES.least, Math.min(BYTES.most, Math.floor(BYTES.shared / this.#behind.size)));
  }

  /** The process then has other work while one reader waits for Kafka. */
  get isShort(): boolean {
    return this.bytes === BYTES.least;
  }

  /** Only one that counts among those behind may ask for their share. */
  bytesToFetch(reader: object): number {
    return this.#behind.has(reader) ? this.bytes : BYTES.least;
  }

  note(reader: object, isBehind: boolean): void {
    if (isBehind) this.#behind.add(reader);
    else this.#behind.delete(reader);
  }
}

export const readAllowance = new ReadAllowance();
