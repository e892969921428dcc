import { pause } from '#core/base';

const PERIOD_MS = 100;
const LONE_CONNECTS_A_PERIOD = 10;

/**
 * Node accepts one socket in a turn of its loop, and Postgres answers within a TLS handshake. So when a fleet comes back,
 * each CONNECT would have round trips of its own, unless they wait for each other.
 */
export class ConnectGathering {
  #period = { endMs: 0, connects: 0, isRush: false };
  #ended: Promise<unknown> | undefined;

  /** Gives nothing while CONNECTs are few. */
  join(nowMs = performance.now()): Promise<unknown> | undefined {
    const last = this.#period;
    if (nowMs >= last.endMs) {
      const isRush = last.connects > LONE_CONNECTS_A_PERIOD && nowMs < last.endMs + PERIOD_MS;
      this.#period = { endMs: nowMs + PERIOD_MS, connects: 0, isRush };
      this.#ended = undefined;
    }
    const period = this.#period;
    if (++period.connects <= LONE_CONNECTS_A_PERIOD && !period.isRush) return undefined;
    return (this.#ended ??= pause(period.endMs - nowMs));
  }
}
