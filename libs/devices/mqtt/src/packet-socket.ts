import type { Duplex } from 'node:stream';
import mqtt, { type IConnectPacket, type Packet } from 'mqtt-packet';
import type { Disconnect } from '#core/api';
import { errorText, plainText } from '#core/base';
import { OversizedPublish, PUBLISH_OVERHEAD_BYTES, type FixedHeader } from './oversized-publish.js';
import { PublishReader } from './publish-reader.js';
import { DISCONNECT_CODES } from './reason-codes.js';

export interface Receiver {
  onPacket(packet: Packet): void;
  /** All that one read brought has been handed over. */
  onRead(): void;
  /** What was sent has left, so more may be. */
  onDrain?(): void;
  /** The last call, after every packet that came before the end. */
  onEnd(why: Disconnect): void;
}

type Parser = mqtt.Parser & { packet: FixedHeader & { cmd: string | null } };

const PIECE_BYTES = 8 * 1024;
/** So many are read while a CONNECT is checked, since the end of a socket shows only behind all that came before it. */
const PACKETS_READ_AHEAD = 4;
/** A subscriber's messages alone never leave this much unread, so its acknowledgements and pings still get through. */
const UNREAD_BYTES_OF_A_CLIENT = 8 * 1024 * 1024;
const LINGER_MS = 2000;

/** A socket as MQTT packets, with a bound on their size and backpressure both ways. */
export class PacketSocket {
  #parser: Parser;
  readonly #publishes = new PublishReader();
  /** Packets that came while there was no receiver. */
  readonly #early: Packet[] = [];
  #receiver: Receiver | undefined;
  #ended: Disconnect | undefined;
  #holds = 0;
  #isClosed = false;
  #maxUnreadBytes = 0;
  #isBridge = false;
  #oversized: OversizedPublish | undefined;
  #peer: { protocolVersion: 4 | 5; maxPacketBytes: number; takesReasons: boolean } = {
    protocolVersion: 4,
    maxPacketBytes: Infinity,
    takesReasons: false,
  };

  constructor(
    private readonly socket: Duplex,
    private maxMessageBytes: number,
    receiver: Receiver,
    /** Where the hub is the client, no CONNECT tells the parser this. */
    protocolVersion?: 4 | 5,
  ) {
    this.#parser = this.#newParser(protocolVersion);
    this.#receiver = receiver;
    socket.on('data', (chunk: Buffer) => this.#read(chunk));
    socket.on('drain', () => {
      this.#receiver?.onDrain?.();
      this.#updateFlow();
    });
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

  get isOpen(): boolean {
    return !this.#ended;
  }

  /** The device has hung up, and nothing that it published is waiting to be read. */
  get isAbandoned(): boolean {
    return this.hasHungUp && !this.#early.some(({ cmd }) => cmd === 'publish');
  }

  get hasHungUp(): boolean {
    return this.socket.readableEnded || this.socket.destroyed;
  }

  /** More can be sent without piling up. */
  get takesMore(): boolean {
    return this.socket.writable && !this.socket.writableNeedDrain;
  }

  /** MQTT 3.1 is written as 3.1.1 is. */
  get version(): 4 | 5 {
    return this.#peer.protocolVersion;
  }

  get maxPacketBytes(): number {
    return this.maxMessageBytes + PUBLISH_OVERHEAD_BYTES;
  }

  /** The size of the packet that is coming in, or below 0. */
  get announcedBytes(): number {
    return (this.#oversized?.header ?? this.#parser.packet).length;
  }

  /** Speaks as the CONNECT asks from now on. Reads little more, and keeps what it has read for the next receiver. */
  detach({ protocolVersion, properties }: IConnectPacket): void {
    if (protocolVersion === 5) {
      const maxPacketBytes = Number(properties?.maximumPacketSize) || Infinity;
      this.#peer = { protocolVersion, maxPacketBytes, takesReasons: properties?.requestProblemInformation !== false };
    }
    this.#receiver = undefined;
    this.#updateFlow();
  }

  attach(receiver: Receiver): void {
    this.#receiver = receiver;
    for (let packet; this.#receiver && (packet = this.#early.shift());) this.#receiver.onPacket(packet);
    this.#receiver?.onRead();
    if (this.#ended) this.#receiver?.onEnd(this.#ended);
    this.#updateFlow();
  }

  /** A bridge that was cut off for a publish would send it again for ever, so one that is too large comes without its payload. */
  treatAsClient(maxMessageBytes: number, { isBridge }: { isBridge: boolean }): void {
    this.maxMessageBytes = maxMessageBytes;
    this.#isBridge = isBridge;
    this.#maxUnreadBytes = UNREAD_BYTES_OF_A_CLIENT;
  }

  /** Unlike `holdUntil`, this also keeps back the packets that have been read. `done` must not reject. */
  suspendUntil(done: Promise<unknown>): void {
    const receiver = this.#receiver;
    this.#receiver = undefined;
    this.holdUntil(done.then(() => receiver && !this.#isClosed && this.attach(receiver)));
  }

  fits(packetBytes: number): boolean {
    return packetBytes <= this.#peer.maxPacketBytes;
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

  /** Returns false if it is larger than the device takes. In MQTT 5 the reason goes along, if it fits. */
  send(packet: Packet | Buffer, onWritten?: () => void, reason?: string): boolean {
    const { protocolVersion, maxPacketBytes, takesReasons } = this.#peer;
    const properties = reason && takesReasons && { reasonString: plainText(reason, 500) };
    if (properties && this.send({ ...packet, properties } as Packet, onWritten)) return true;
    const bytes = Buffer.isBuffer(packet) ? packet : mqtt.generate(packet, { protocolVersion });
    // Bytes are several small packets.
    if (bytes !== packet && bytes.length > maxPacketBytes) return false;
    // A device that does not read its replies is not read from either.
    if (this.socket.writable && !this.socket.write(bytes, onWritten && ((error) => error || onWritten())))
      this.#updateFlow();
    return true;
  }

  publish(topic: string, payload: string): void {
    this.send({ cmd: 'publish', topic, payload, qos: 0, dup: false, retain: false });
  }

  /** Resolves when the device has read what it was sent, or is gone. */
  async drained(): Promise<void> {
    if (!this.socket.writableNeedDrain) return;
    await new Promise<void>((resolve) => {
      const done = () => (this.socket.off('drain', done).off('close', done), resolve());
      this.socket.on('drain', done).on('close', done);
    });
  }

  /** Reads no more, and closes once `after` has had its last word. */
  close(after?: Promise<unknown>, why?: Disconnect): void {
    this.#ended ??= { code: 'connection-lost', reason: 'The hub closed the connection.' };
    this.#isClosed = true;
    this.#receiver = undefined;
    // Unread bytes would turn the close into a reset, and the device could miss our last packets.
    this.socket.resume();
    const linger = setTimeout(() => this.socket.destroy(), LINGER_MS).unref();
    this.socket.once('close', () => clearTimeout(linger));
    const reasonCode = why && this.version === 5 && DISCONNECT_CODES[why.code];
    void Promise.resolve(after).then(() => {
      if (reasonCode) this.send({ cmd: 'disconnect', reasonCode }, undefined, why.reason);
      this.socket.end();
    });
  }

  /** A tiny publish grows several times over as a record, so backpressure must be able to stop a read part of the way. */
  #read(chunk: Buffer): void {
    for (let start = 0; start < chunk.length && !this.#ended; start += PIECE_BYTES) {
      if (start > 0 && this.socket.isPaused()) return this.socket.unshift(chunk.subarray(start));
      this.#parse(chunk.length > PIECE_BYTES ? chunk.subarray(start, start + PIECE_BYTES) : chunk);
    }
  }

  #parse(piece: Buffer): void {
    try {
      let rest = this.#passOver(piece);
      if (this.#parser.packet.cmd === null) rest = this.#takePublishes(piece, rest);
      const unparsedBytes = rest < piece.length ? this.#parser.parse(piece.subarray(rest)) : 0;
      if (this.#parser.packet.length > this.maxPacketBytes)
        this.#onTooLarge(piece.subarray(piece.length - unparsedBytes));
    } catch (error) {
      this.#malformed(error);
    }
    if (this.#receiver) this.#receiver.onRead();
    else this.#updateFlow();
  }

  /** `begun` is what has come of the packet behind its fixed header. */
  #onTooLarge(begun: Buffer): void {
    const { packet } = this.#parser;
    if (!this.#isBridge || packet.cmd !== 'publish') {
      const reason = `A packet announced ${packet.length} bytes, and the limit is ${this.maxMessageBytes}.`;
      return this.#end({ code: 'too-large', reason });
    }
    this.#oversized = new OversizedPublish(packet);
    this.#parser = this.#newParser(this.version);
    this.#passOver(begun);
  }

  /** Returns how many of the bytes belong to a publish that is too large. */
  #passOver(bytes: Buffer): number {
    if (!this.#oversized) return 0;
    const taken = this.#oversized.take(bytes);
    const { packet } = this.#oversized;
    if (packet) {
      this.#oversized = undefined;
      this.#deliver(packet);
    }
    return taken;
  }

  #newParser(protocolVersion: 4 | 5 | undefined): Parser {
    const parser = mqtt.parser(protocolVersion && { protocolVersion }) as Parser;
    parser.on('packet', (packet) => this.#deliver(packet));
    parser.on('error', (error) => this.#malformed(error));
    return parser;
  }

  /** A packet must begin at `start`. Returns where the first one of another kind begins. */
  #takePublishes(piece: Buffer, start: number): number {
    for (let at = start; ; at = this.#publishes.end) {
      const packet = this.#publishes.read(piece, at, this.version);
      if (!packet) return at;
      this.#deliver(packet);
    }
  }

  #deliver(packet: Packet): void {
    if (this.#ended) return;
    if (this.#receiver) this.#receiver.onPacket(packet);
    else this.#early.push(packet);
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
    const takesMore = this.#receiver ?? (this.#early.length < PACKETS_READ_AHEAD && this.announcedBytes < 0);
    const isUnread = this.socket.writableNeedDrain && this.socket.writableLength >= this.#maxUnreadBytes;
    if (this.#holds > 0 || !takesMore || isUnread) this.socket.pause();
    else this.socket.resume();
  }
}
