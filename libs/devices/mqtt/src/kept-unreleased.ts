import type { Disconnect } from '#core/api';
import { batched, retry } from '#core/base';
import type { DeviceSessions, Session } from '#devices/registry';

export const REPLACED: Disconnect = {
  code: 'replaced',
  reason: 'The device connected again, and the newer connection wins.',
};

/**
 * Keeps an uplink's `unreleased` with a device's lasting session. Few devices use QoS 2, so a connection takes them over
 * only at its first such packet, and no CONNECT waits for that.
 */
export class KeptUnreleased {
  /** Resolves once `packetIds` has those of earlier connections, or the connection is closed. */
  readonly taken: Promise<void>;

  constructor(
    private readonly packetIds: Set<number | undefined>,
    private readonly session: Session,
    private readonly gateway: { readonly sessions: DeviceSessions; readonly stopped: AbortSignal },
    private readonly close: (why: Disconnect) => void,
  ) {
    this.taken = retry(() => gateway.sessions.takeUnreleased(session), { signal: gateway.stopped }).then(
      (stored) => (stored ? stored.forEach((packetId) => packetIds.add(packetId)) : close(REPLACED)),
      // The gateway has stopped, and closed its connections.
      () => {},
    );
  }

  readonly save = batched(
    (call: symbol) => call,
    async () => {
      if (await this.#store({ isLast: false })) return;
      this.close(REPLACED);
      throw new Error(REPLACED.reason);
    },
  );

  /** Lets the device's next connection have them, once its publishes have `settled`. */
  async handOver(settled: Promise<void>): Promise<void> {
    await Promise.all([this.taken, settled]);
    await this.#store({ isLast: true }).catch(() => {});
  }

  #store({ isLast }: { isLast: boolean }): Promise<boolean> {
    const { sessions, stopped: signal } = this.gateway;
    return retry(() => sessions.saveUnreleased(this.session, [...this.packetIds].map(Number), { isLast }), { signal });
  }
}
