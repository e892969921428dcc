import { pause, Rates } from '#core/base';
import type { Settings } from '#platform/settings';

const MAX_WAIT_MS = 1000;

/** Slows the refusals to an address. It never refuses right credentials, since a whole fleet may share that address. */
export class FailedSignIns {
  readonly #rates: Rates;

  constructor({ maxFailedSignInsPerSecond }: Pick<Settings, 'maxFailedSignInsPerSecond'>) {
    this.#rates = new Rates(maxFailedSignInsPerSecond);
  }

  /** Resolves when the refusal may go out: to false if it is one of a flood, and not worth a record. */
  async slow(address = ''): Promise<boolean> {
    const waitMs = this.#rates.spend(address, 1, performance.now(), MAX_WAIT_MS);
    if (waitMs > 0) await pause(Math.min(waitMs, MAX_WAIT_MS));
    return waitMs < Infinity;
  }
}
