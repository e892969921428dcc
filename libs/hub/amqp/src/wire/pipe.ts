import type { Socket } from 'node:net';

/** Above this, nothing new is sent and nothing more is read. */
const MAX_UNSENT_BYTES = 256 * 1024;
/** How long a peer has to read why it was closed. */
const LINGER_MS = 2000;

/** The writing half of a socket, with a bound on what waits in it. */
export class Pipe {
  constructor(private readonly socket: Socket) {
    socket.on('drain', () => socket.resume());
  }

  get isBackedUp(): boolean {
    return this.socket.writableLength > MAX_UNSENT_BYTES;
  }

  /** rhea writes frame by frame. Those of one tick leave together, in as few TLS records as will hold them. */
  write(bytes: Buffer): void {
    const { socket } = this;
    if (!socket.writable) return;
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    socket.write(bytes);
  }

  /** Most frames earn an answer, so a peer that does not read must not be read either. */
  pauseIfBackedUp(): void {
    if (this.isBackedUp) this.socket.pause();
  }

  end(): void {
    this.socket.end();
    setTimeout(() => this.socket.destroy(), LINGER_MS).unref();
  }
}
