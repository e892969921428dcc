import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import mqtt from 'mqtt-packet';
import type { Login } from './fleet.js';

const PUBLISH_AT_QOS_1 = 0x32;
const SUBACK = 0x90;
const PUBACK_HEADER = 0x4002;

/** A subscriber at QoS 1 that costs as little as it can. It answers all that one read brings in one write. */
export class Subscriber {
  static async connect(port: number, login: Login, filters: readonly string[]): Promise<Subscriber> {
    const subscriber = new Subscriber(port);
    const connect = {
      cmd: 'connect',
      ...login,
      password: Buffer.from(login.password),
      clean: true,
      keepalive: 0,
    } as const;
    const subscriptions = filters.map((topic) => ({ topic, qos: 1 as const }));
    subscriber.#socket.write(mqtt.generate(connect));
    subscriber.#socket.write(mqtt.generate({ cmd: 'subscribe', messageId: 1, subscriptions }));
    await subscriber.#until(() => subscriber.#isSubscribed);
    return subscriber;
  }

  heard = 0;
  /** It is called for each message. */
  onMessage: (() => void) | undefined;
  readonly #socket: net.Socket;
  #rest: Buffer = Buffer.alloc(0);
  #isSubscribed = false;
  #onRead = () => {};

  private constructor(port: number) {
    this.#socket = net.connect({ port, host: '127.0.0.1', noDelay: true });
    this.#socket.on('data', (chunk: Buffer) =>
      this.#read(this.#rest.length > 0 ? Buffer.concat([this.#rest, chunk]) : chunk),
    );
  }

  hears(count: number): Promise<void> {
    return this.#until(() => this.heard >= count);
  }

  async close(): Promise<void> {
    await once(this.#socket.end(mqtt.generate({ cmd: 'disconnect' })), 'close');
  }

  #until(isDone: () => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#socket.once('close', () => reject(new Error('The server closed a subscriber.')));
      (this.#onRead = () => isDone() && resolve())();
    });
  }

  #read(bytes: Buffer): void {
    const answers = Buffer.allocUnsafe(bytes.length);
    let answered = 0;
    let at = 0;
    for (;;) {
      let start = at + 1;
      let length = 0;
      for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7)
        length |= ((byte = bytes[start++] ?? 0) & 0x7f) << shift;
      if (start + length > bytes.length) break;
      if (bytes[at] === PUBLISH_AT_QOS_1) {
        const packetId = bytes.readUInt16BE(start + 2 + bytes.readUInt16BE(start));
        answered = answers.writeInt32BE((PUBACK_HEADER << 16) | packetId, answered);
        this.heard++;
        this.onMessage?.();
      } else if (bytes[at] === SUBACK) {
        assert.ok(
          bytes.subarray(start + 2, start + length).every((code) => code === 1),
          'A subscription was refused.',
        );
        this.#isSubscribed = true;
      }
      at = start + length;
    }
    this.#rest = bytes.subarray(at);
    if (answered > 0) this.#socket.write(answers.subarray(0, answered));
    this.#onRead();
  }
}
