/** This is an amount that callers share. They get their parts in the order of asking. */
export class Room {
  readonly #waiting = new Set<{ readonly amount: number; admit(): void }>();

  constructor(private free: number) {}

  /** Resolves once the amount is the caller's, which it is until `signal` aborts. An earlier abort ends the wait, with false. */
  take(amount: number, signal: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      if (signal.aborted) return resolve(false);
      const waiter = { amount, admit: () => resolve(true) };
      signal.addEventListener('abort', () => {
        if (!this.#waiting.delete(waiter)) this.free += amount;
        resolve(false);
        this.#admit();
      });
      this.#waiting.add(waiter);
      this.#admit();
    });
  }

  #admit(): void {
    for (const waiter of this.#waiting) {
      if (waiter.amount > this.free) return;
      this.free -= waiter.amount;
      this.#waiting.delete(waiter);
      waiter.admit();
    }
  }
}
