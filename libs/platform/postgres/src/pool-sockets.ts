import net from 'node:net';

/** This is longer than any statement may run. */
const SILENCE_MS = 30_000;

/**
 * The sockets under a pool. pg's own timeout fails a query and keeps its connection,
 * so one that is half open would go back to the pool and fail every query after it.
 */
export class PoolSockets {
  readonly #sockets = new Set<net.Socket>();

  readonly open = (): net.Socket => {
    const socket = new net.Socket();
    this.#sockets.add(socket);
    return socket.setTimeout(SILENCE_MS, () => socket.destroy()).once('close', () => this.#sockets.delete(socket));
  };

  readonly endAll = (): void => {
    for (const socket of this.#sockets) socket.destroy();
  };
}
