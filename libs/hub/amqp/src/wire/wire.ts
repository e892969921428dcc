import type { Socket } from 'node:net';
import rhea, { type ConnectionOptions } from 'rhea';
import { TidegateError } from '#core/base';
import { damaged } from './encoding.js';
import { toAmqpFault } from './faults.js';
import { checkFrame, FrameSplitter, MAX_FRAME_BYTES } from './frames.js';
import { guard } from './guards.js';
import { LinkTable, type LinkListener } from './link-table.js';
import { Pipe } from './pipe.js';
import type { RheaConnection } from './rhea-internals.js';
import { writeWholeFrames } from './whole-frames.js';

/** Peers are asked for a sign of life this often, and rhea waits twice as long. */
const IDLE_TIMEOUT_MS = 120_000;

const container = rhea.create_container({ id: 'tidegate', autoaccept: false, credit_window: 0 });
// Tokens come later, so SASL proves nothing, and rhea also takes a client without it.
// Microsoft's MSSBCBS says just that, and is all that .NET's Event Hubs clients offer.
const mechanisms = container.sasl_server_mechanisms as { enable_anonymous(): void; ANONYMOUS?: unknown };
mechanisms.enable_anonymous();
Object.assign(mechanisms, { MSSBCBS: mechanisms.ANONYMOUS });

export interface WireListener extends LinkListener {
  /** It is called before the bytes are parsed. */
  onRead(bytes: number): void;
}

/** One AMQP connection: turns a socket into links, and ends at the first thing that is out of bounds. */
export class Wire {
  readonly #frames = new FrameSplitter();
  readonly #closed = new AbortController();
  readonly #connection: RheaConnection;
  readonly #pipe: Pipe;
  readonly #links: LinkTable;

  constructor(
    socket: Socket,
    maxLinks: number,
    private readonly listener: WireListener,
  ) {
    const options = { max_frame_size: MAX_FRAME_BYTES, channel_max: maxLinks - 1, idle_time_out: IDLE_TIMEOUT_MS };
    this.#connection = container.create_connection(options as ConnectionOptions) as RheaConnection;
    this.#pipe = new Pipe(socket);
    this.#links = new LinkTable(this.#connection, this.#pipe, listener);
    this.#containFaults();
    guard(this.#connection, maxLinks);
    writeWholeFrames(this.#connection, maxLinks);
    // rhea never reads the socket itself, and is given only whole frames.
    this.#connection.accept({ on: () => {}, write: (bytes) => this.#pipe.write(bytes), end: () => this.#hangUp() });
    socket.on('data', (chunk: Buffer) => this.#read(chunk));
    socket.on('drain', () => this.#links.wake());
    for (const event of ['end', 'error', 'close']) socket.on(event, () => this.#hangUp());
  }

  get signal(): AbortSignal {
    return this.#closed.signal;
  }

  close(error: TidegateError): void {
    if (this.signal.aborted) return;
    this.#connection.close(toAmqpFault(error));
    this.#connection._process();
    this.#hangUp();
  }

  #read(chunk: Buffer): void {
    if (this.signal.aborted) return;
    try {
      this.listener.onRead(chunk.length);
      for (const frame of this.#frames.split(chunk)) {
        if (this.signal.aborted) return;
        checkFrame(frame);
        this.#connection.input(frame);
        // rhea takes a protocol header out of its place for the start of a huge frame.
        if ((this.#connection.frame_size ?? 0) > MAX_FRAME_BYTES) throw damaged();
      }
      this.#pipe.pauseIfBackedUp();
    } catch (error) {
      this.#fail(error);
    }
  }

  #containFaults(): void {
    const connection = this.#connection;
    for (const event of ['error', 'protocol_error']) connection.on(event, (error) => this.#fail(error));
    // rhea throws or prints these if nobody listens.
    for (const event of ['sender_close', 'receiver_close', 'connection_close', 'disconnected'])
      connection.on(event, () => {});
    // It runs on a tick of its own, where a throw would end the process.
    const writeWhatIsDue = connection._process.bind(connection);
    connection._process = () => {
      try {
        if (!this.signal.aborted) writeWhatIsDue();
      } catch {
        this.#hangUp();
      }
    };
  }

  /** rhea's own errors may quote the input, so they go no further. */
  #fail(error: unknown): void {
    if (this.signal.aborted) return;
    const fault = error instanceof TidegateError ? error : damaged();
    this.listener.onFault(fault);
    this.close(fault);
  }

  #hangUp(): void {
    if (this.signal.aborted) return;
    this.#closed.abort();
    this.#links.abandon();
    this.#pipe.end();
    // Stops rhea's timers, once it has returned from the call that may have led here.
    process.nextTick(() => this.#connection.eof());
  }
}
