import { getOrAdd } from '../collections.js';

/** This allows so many a second, with a second's worth in hand unless it is given more. */
export class Rate {
  /** When all that is spent has been earned. */
  #paidAtMs = -Infinity;

  constructor(
    private readonly perSecond: number,
    private readonly inHandMs = 1000,
  ) {}

  /** Tells how long the spender should wait. Past `maxWaitMs` nothing is spent, and the answer is Infinity. */
  spend(count: number, nowMs: number, maxWaitMs = Infinity): number {
    const paidAtMs = Math.max(this.#paidAtMs, nowMs);
    if (paidAtMs - this.inHandMs - nowMs > maxWaitMs) return Infinity;
    this.#paidAtMs = paidAtMs + (count * 1000) / this.perSecond;
    return Math.max(0, this.#paidAtMs - this.inHandMs - nowMs);
  }

  isRested(nowMs: number): boolean {
    return this.#paidAtMs <= nowMs;
  }
}

/** This keeps a rate for each key. Only those that have spent lately take memory. */
export class Rates {
  readonly #rates = new Map<string, Rate>();
  #sweptAtMs = -Infinity;

  constructor(private readonly perSecond: number) {}

  get size(): number {
    return this.#rates.size;
  }

  spend(key: string, count: number, nowMs: number, maxWaitMs: number): number {
    if (nowMs - this.#sweptAtMs >= 1000) {
      this.#sweptAtMs = nowMs;
      for (const [known, rate] of this.#rates) if (rate.isRested(nowMs)) this.#rates.delete(known);
    }
    return getOrAdd(this.#rates, key, () => new Rate(this.perSecond)).spend(count, nowMs, maxWaitMs);
  }
}
