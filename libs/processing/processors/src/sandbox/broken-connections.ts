import { subscribe } from 'node:diagnostics_channel';
import { errorMonitor, type EventEmitter } from 'node:events';
import type { Socket } from 'node:net';

/** A client that wants its connection back tries again within this time. */
const REMEMBERED_MS = 30_000;

/**
 * Watches the connections that this process makes. A client that keeps one, and has lost it, often fails with an error
 * that does not mention the network. Returns a function that tells whether one is broken and has not come back.
 */
export function watchConnections(isInStep: () => boolean): () => boolean {
  const brokenAtMsByPort = new Map<number | undefined, number>();
  subscribe('net.client.socket', (message) => {
    const { socket } = message as { socket: Socket };
    let port: number | undefined;
    const noteBreak = () => brokenAtMsByPort.set(port, performance.now());
    socket.on('connectionAttempt', (_address, attempted) => (port = attempted));
    socket.on('connect', () => brokenAtMsByPort.delete(port));
    (socket as EventEmitter).on(errorMonitor, noteBreak);
    // Within a step, that is how many a request ends.
    socket.on('end', () => isInStep() || noteBreak());
  });
  return () => [...brokenAtMsByPort.values()].some((atMs) => performance.now() - atMs < REMEMBERED_MS);
}
