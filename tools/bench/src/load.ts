import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import mqtt from 'mqtt-packet';
import { lastOf } from '#core/base';
import type { Login } from './fleet.js';

export interface Listener {
  readonly port: number;
  /** With it, the connection is TLS. */
  readonly secureContext?: tls.SecureContext;
}

const READING = JSON.stringify({
  specversion: '1.0',
  type: 'com.example.temp',
  source: '/sensors/7',
  id: 'e7',
  time: '2026-01-01T00:00:00.000Z',
  datacontenttype: 'application/json',
  data: { value: 23.1 },
});
const PUBACK_BYTES = 4;
const CONNECTING_AT_ONCE = 50;
/** Replies are only counted, so all connections read into one buffer. */
const REPLIES = Buffer.alloc(64 * 1024);

/** A publisher that costs as little as it can, since it shares the cores with what it measures. */
export class Publisher {
  static async connectAll(listener: Listener, logins: readonly Login[], inFlight: number): Promise<Publisher[]> {
    const all: Publisher[] = [];
    for (let at = 0; at < logins.length; at += CONNECTING_AT_ONCE) {
      const some = logins.slice(at, at + CONNECTING_AT_ONCE);
      all.push(...(await Promise.all(some.map((login) => new Publisher(listener, login, inFlight).#signIn()))));
    }
    return all;
  }

  /** It is told how many are acknowledged in all. */
  onAcknowledged: ((count: number) => void) | undefined;
  readonly #socket: net.Socket;
  /** Acknowledgements come in order, so packet ids go round in a ring. The first packets follow the last once more. */
  readonly #ring: Buffer;
  readonly #packetStarts = [0];
  readonly #packetsInRing: number;
  #wanted = 0;
  #sent = 0;
  #replyBytes = 0;
  #onReply: (bytes: number) => void = () => {};
  #waiting: { resolve(): void; reject(error: Error): void } | undefined;

  private constructor(
    { port, secureContext }: Listener,
    private readonly login: Login,
    private readonly inFlight: number,
  ) {
    const callback = (bytes: number) => (this.#onReply(bytes), true);
    const target = { port, host: '127.0.0.1', onread: { buffer: REPLIES, callback } };
    this.#socket = (secureContext ? tls.connect({ ...target, secureContext }) : net.connect(target)).setNoDelay();
    this.#socket.on('error', (error) => this.#waiting?.reject(error));
    this.#socket.on('close', () => this.#waiting?.reject(new Error('The server closed a connection.')));
    const publish = { cmd: 'publish', qos: 1, dup: false, retain: false } as const;
    const topic = login.topic ?? `devices/${login.clientId}/messages/events/`;
    const packets = (login.payloads ?? Array<string>(inFlight).fill(READING)).map((payload, index) =>
      mqtt.generate({ ...publish, topic, payload, messageId: (index % inFlight) + 1 }),
    );
    const ring = [...packets, ...packets.slice(0, inFlight)];
    for (const { length } of ring) this.#packetStarts.push(lastOf(this.#packetStarts) + length);
    this.#ring = Buffer.concat(ring);
    this.#packetsInRing = packets.length;
  }

  /** Sends so many more, as the window allows. */
  publish(count: number): void {
    this.#wanted += count;
    this.#fillWindow();
  }

  async acknowledged(): Promise<void> {
    assert.ok(!this.#socket.destroyed, 'The server closed a connection.');
    if (this.#replyBytes < this.#wanted * PUBACK_BYTES) await this.#nextOutcome();
  }

  async close(): Promise<void> {
    await once(this.#socket.end(mqtt.generate({ cmd: 'disconnect' })), 'close');
  }

  async #signIn(): Promise<this> {
    const { password, ...names } = this.login;
    this.#socket.write(
      mqtt.generate({ cmd: 'connect', ...names, password: Buffer.from(password), clean: true, keepalive: 0 }),
    );
    this.#onReply = () => {
      if (REPLIES[3] === 0) this.#waiting?.resolve();
      else this.#waiting?.reject(new Error(`${names.clientId} was refused with code ${REPLIES[3]}.`));
    };
    await this.#nextOutcome();
    this.#onReply = (bytes) => {
      this.#replyBytes += bytes;
      this.onAcknowledged?.(Math.floor(this.#replyBytes / PUBACK_BYTES));
      if (this.#replyBytes === this.#wanted * PUBACK_BYTES) this.#waiting?.resolve();
      else this.#fillWindow();
    };
    return this;
  }

  #nextOutcome(): Promise<void> {
    return new Promise((resolve, reject) => (this.#waiting = { resolve, reject }));
  }

  #fillWindow(): void {
    const room = Math.min(this.#wanted, Math.floor(this.#replyBytes / PUBACK_BYTES) + this.inFlight) - this.#sent;
    const first = this.#sent % this.#packetsInRing;
    if (room > 0) this.#socket.write(this.#ring.subarray(this.#packetStarts[first], this.#packetStarts[first + room]));
    this.#sent += room;
  }
}
