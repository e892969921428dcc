import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Server } from 'node:tls';
import type { Settings } from '#platform/settings';

/** What a connection costs before it has sent anything. */
const PLACE_BYTES = 16 * 1024;

/**
 * The connections that have not said who they are. When there are too many, the oldest is closed, and not the newest,
 * so those who never sign in cannot keep out those who do so at once.
 */
export class PendingConnections {
  readonly #waiting = new Map<Duplex, { bytes: number; deadline: NodeJS.Timeout }>();
  #bytes = 0;

  constructor(private readonly settings: Pick<Settings, 'maxWaitingConnections' | 'signInSeconds'>) {}

  enter(socket: Duplex): void {
    const deadline = setTimeout(() => this.#close(socket), this.settings.signInSeconds * 1000).unref();
    this.#waiting.set(socket, { bytes: 0, deadline });
    socket.once('close', () => this.leave(socket));
    this.charge(socket, PLACE_BYTES);
  }

  /** One that makes the hub hold so many bytes takes as many places. */
  charge(socket: Duplex, bytes: number): void {
    const entry = this.#waiting.get(socket);
    if (!entry || !(bytes > entry.bytes)) return;
    this.#bytes += bytes - entry.bytes;
    entry.bytes = bytes;
    for (const oldest of this.#waiting.keys()) {
      if (this.#bytes <= this.settings.maxWaitingConnections * PLACE_BYTES) return;
      this.#close(oldest);
    }
  }

  leave(socket: Duplex): void {
    const entry = this.#waiting.get(socket);
    if (!entry) return;
    this.#waiting.delete(socket);
    this.#bytes -= entry.bytes;
    clearTimeout(entry.deadline);
  }

  /** Holds the server's connections during their TLS handshakes. Only its peer links a socket to the one that results. */
  holdHandshakes(server: Server): void {
    const byPeer = new Map<string, Socket>();
    const peerOf = ({ remoteAddress, remotePort }: Socket) => `${remoteAddress} ${remotePort}`;
    server.on('connection', (raw: Socket) => {
      const peer = peerOf(raw);
      byPeer.set(peer, raw);
      raw.once('close', () => byPeer.get(peer) === raw && byPeer.delete(peer));
      this.enter(raw);
    });
    server.prependListener('secureConnection', (socket) => {
      const raw = byPeer.get(peerOf(socket));
      if (raw) this.leave(raw);
    });
  }

  #close(socket: Duplex): void {
    this.leave(socket);
    socket.destroy();
  }
}
