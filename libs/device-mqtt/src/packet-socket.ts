import type { Socket } from 'node:net';
import mqtt, { type Packet } from 'mqtt-packet';
import type { Disconnect } from '#devices';
import { errorText } from '#foundation';

export interface Receiver {
  onPacket(packet: Packet): void;
  /** All that one read brought has been handed over. */
  onRead(): void;
  /** The last call, after every packet that came before the end. */
  onEnd(why: Disconnect): void;
}

/** Beside the payload: a topic of the longest kind, its length and a packet id. */
const PUBLISH_OVERHEAD_BYTES = 65_535 + 4;
const PIECE_BYTES = 8 * 1024;
const LINGER_MS = 2000;

/** A socket as MQTT packets, with a bound on their size and backpressure both ways. */
export class PacketSocket {
  readonly #parser = mqtt.parser() as mqtt.Parser & { packet: { length: number } };
  /** Packets that came while there was no receiver. */
  readonly #early: Packet[] = [];
  #receiver: Receiver | undefined;
  #ended: Disconnect | undefined;
  #holds = 0;

  constructor(
    private readonly socket: Socket,
    private readonly maxMessageBytes: number,
    receiver: Receiver,
  ) {
    this.#receiver = receiver;
    this.#parser.on('packet', (packet) => {
      if (this.#ended) return;
      if (this.#receiver) this.#receiver.onPacket(packet);
      else this.#early.push(packet);
    });
    this.#parser.on('error', (error) => this.#malformed(error));
    socket.on('data', (chunk) => this.#read(chunk));
    socket.on('drain', () => this.#updateFlow());
    socket.on('error', (error) =>
      this.#end({ code: 'connection-lost', reason: `The connection broke: ${errorText(error)}.` }),
    );
    socket.on('close', () =>
      this.#end({ code: 'connection-lost', reason: 'The connection closed without a DISCONNECT.' }),
    );
  }

  /** The hub is not reading, so silence is not the device's doing. */
  get isHeld(): boolean {
    return this.#holds > 0;
  }

  /** Stops reading, and keeps what was read already for the next receiver. */
  detach(): void {
    this.#receiver = undefined;
    this.#updateFlow();
  }

  attach(receiver: Receiver): void {
    this.#receiver = receiver;
    for (const packet of this.#early.splice(0)) this.#receiver?.onPacket(packet);
    this.#receiver?.onRead();
    if (this.#ended) this.#receiver?.onEnd(this.#ended);
    this.#updateFlow();
  }

  holdUntil(done: Promise<unknown>): void {
    this.#holds++;
    this.#updateFlow();
    const release = () => {
      this.#holds--;
      this.#updateFlow();
    };
    done.then(release, release);
  }

  send(packet: Packet | Buffer, onWritten?: () => void): void {
    if (!this.socket.writable) return;
    const bytes = Buffer.isBuffer(packet) ? packet : mqtt.generate(packet);
    // A device that does not read its replies is not read from either.
    if (!this.socket.write(bytes, onWritten && ((error) => error || onWritten()))) this.#updateFlow();
  }

  /** Reads no more, and closes once `after` has had its last word. */
  close(after?: Promise<unknown>): void {
    this.#ended ??= { code: 'connection-lost', reason: 'The hub closed the connection.' };
    this.#receiver = undefined;
    // Unread bytes would turn the close into a reset, and the device could miss our last packets.
    this.socket.resume();
    const linger = setTimeout(() => this.socket.destroy(), LINGER_MS).unref();
    this.socket.once('close', () => clearTimeout(linger));
    void Promise.resolve(after).then(() => this.socket.end());
  }

  /** A tiny publish grows several times over as a record, so backpressure must be able to stop a read part of the way. */
  #read(chunk: Buffer): void {
    for (let start = 0; start < chunk.length && !this.#ended; start += PIECE_BYTES) {
      if (start > 0 && this.socket.isPaused()) return this.socket.unshift(chunk.subarray(start));
      this.#parse(chunk.subarray(start, start + PIECE_BYTES));
    }
  }

  #parse(piece: Buffer): void {
    try {
      this.#parser.parse(piece);
    } catch (error) {
      this.#malformed(error);
    }
    const announced = this.#parser.packet.length;
    if (announced > this.maxMessageBytes + PUBLISH_OVERHEAD_BYTES) {
      this.#end({
        code: 'too-large',
        reason: `A packet announced ${announced} bytes, and the limit is ${this.maxMessageBytes}.`,
      });
    }
    this.#receiver?.onRead();
  }

  #malformed(error: unknown): void {
    this.#end({ code: 'protocol', reason: `A packet was malformed: ${errorText(error)}.` });
  }

  #end(why: Disconnect): void {
    if (this.#ended) return;
    this.#ended = why;
    this.#receiver?.onEnd(why);
  }

  #updateFlow(): void {
    if (this.#ended) return;
    if (this.#holds > 0 || !this.#receiver || this.socket.writableNeedDrain) this.socket.pause();
    else this.socket.resume();
  }
}
