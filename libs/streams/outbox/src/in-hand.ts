import { Wakeup } from '#core/base';

const MOST = { batches: 1000, bytes: 96 * 1024 * 1024 };
/** With this much in hand, a large batch waits before it is stored. */
const ENOUGH_BYTES = 16 * 1024 * 1024;
/** If that takes longer, some destination is away, and the batch had better wait in Postgres. */
const MOST_WAIT_MS = 1000;
export const LARGE_BYTES = 256 * 1024;

/** These are the payloads that this process has just stored, by id. Reading them back would cost more than all else. */
export class InHand {
  readonly #payloads = new Map<number, Buffer>();
  #bytes = 0;
  #lastInLine = Promise.resolve();
  readonly #moved = new Wakeup();

  get ids(): number[] {
    return [...this.#payloads.keys()];
  }

  get(id: number): Buffer | undefined {
    return this.#payloads.get(id);
  }

  add(id: number, payload: Buffer): void {
    if (this.#bytes > MOST.bytes || this.#payloads.size > MOST.batches) this.remove(this.ids);
    this.#payloads.set(id, payload);
    this.#bytes += payload.length;
  }

  remove(ids: Iterable<number>): void {
    for (const id of ids) {
      this.#bytes -= this.#payloads.get(id)?.length ?? 0;
      this.#payloads.delete(id);
    }
    this.#moved.notify();
  }

  /** Holds a writer to the pace of the relay. */
  room(bytes: number): Promise<void> {
    if (bytes < LARGE_BYTES) return Promise.resolve();
    return (this.#lastInLine = this.#lastInLine.then(async () => {
      const untilMs = performance.now() + MOST_WAIT_MS;
      while (this.#bytes >= ENOUGH_BYTES && performance.now() < untilMs)
        await this.#moved.wait(untilMs - performance.now());
    }));
  }
}
