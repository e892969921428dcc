const MB = 1024 * 1024;
/** A fetch costs Kafka as much as several hundred KB in it. The least still fills a checkpoint fairly well. */
const BYTES = { least: 127 * 1024, most: 4 * MB, shared: 8 * MB };
const FRAMING_BYTES = 1024;

/** Shares the memory for fetched events among a process's tasks, since after an outage all are behind at once. */
export class ReadAllowance {
  readonly #behind = new Set<object>();

  /** How much a reader may hold before it fetches no more. */
  get bytes(): number {
    const share = Math.min(BYTES.most, Math.floor(BYTES.shared / this.#behind.size));
    // A reply's buffer has a power of two as its size, and a large one should not be half empty.
    return share < MB ? Math.max(BYTES.least, share) : 2 ** Math.floor(Math.log2(share)) - FRAMING_BYTES;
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
