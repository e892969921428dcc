import { Wakeup, withinMs } from '#core/base';

/** The first part of a stop: a service takes no new work, and finishes what it has before anything closes. */
export class Drain {
  readonly #begun = new AbortController();
  readonly #released = new Wakeup();
  #holds = 0;

  /** Aborts when the service is told to stop. */
  readonly signal: AbortSignal = this.#begun.signal;

  /** Keeps the service from closing until the returned function is called, once. */
  hold(): () => void {
    this.#holds++;
    return () => {
      this.#holds--;
      this.#released.notify();
    };
  }

  /** Returns how many pieces of work were still unfinished after `patienceMs`. */
  async run(patienceMs: number): Promise<number> {
    this.#begun.abort();
    const finish = async () => {
      while (this.#holds > 0) await this.#released.wait(Infinity);
    };
    await withinMs(patienceMs, finish());
    return this.#holds;
  }
}
