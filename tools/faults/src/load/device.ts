import net from 'node:net';
import mqtt, { type Packet } from 'mqtt-packet';
import { must, pause } from '#core/base';
import { createSasToken } from '#core/credentials';
import { WriteLog } from './write-log.js';

const TICK_MS = 50;
const MOST_IN_FLIGHT = 500;
/** After so long with no answer, it takes its connection for dead. */
const PATIENCE_MS = 5000;
const RECONNECT_MS = 250;
const DAY_MS = 86_400_000;

interface DeviceOptions {
  readonly id: string;
  readonly key: string;
  readonly port: number;
  readonly eventsASecond: number;
}

/** Publishes numbered events, and takes commands. It sends no event twice, so a repeat in the log is the hub's. */
export class Device {
  readonly writes = new WriteLog();
  readonly received: string[] = [];
  isPublishing = true;
  /** Event numbers, by packet id. */
  readonly #inFlight = new Map<number, number>();
  #socket!: net.Socket;
  #isSubscribed = false;
  #isLeaving = false;
  #answeredAtMs = 0;
  #due = 0;

  constructor(readonly options: DeviceOptions) {}

  get isIdle(): boolean {
    return this.#inFlight.size === 0;
  }

  async run(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await pause(RECONNECT_MS, signal)) {
      this.#connect();
      for (; !signal.aborted && this.#isAlive; await pause(TICK_MS)) this.#publish();
      this.#socket.destroy();
      this.#inFlight.clear();
    }
  }

  /** As soon as its events are acknowledged, so that none is left unknown. */
  reconnect(): void {
    this.#isLeaving = true;
  }

  get #isAlive(): boolean {
    if (this.#isLeaving && this.isIdle) return false;
    if (this.#isSubscribed && this.isIdle) this.#answeredAtMs = performance.now();
    return !this.#socket.destroyed && performance.now() - this.#answeredAtMs < PATIENCE_MS;
  }

  #connect(): void {
    const { id, key, port } = this.options;
    const parser = mqtt.parser().on('packet', (packet) => this.#onPacket(packet));
    this.#socket = net.connect({ host: '127.0.0.1', port, noDelay: true });
    this.#socket.on('data', (bytes) => parser.parse(bytes)).on('error', () => {});
    this.#isSubscribed = this.#isLeaving = false;
    this.#answeredAtMs = performance.now();
    const token = createSasToken({ resource: `localhost/devices/${id}`, key, expiresAtMs: Date.now() + DAY_MS });
    const username = `localhost/${id}/?api-version=2021-04-12`;
    this.#send({ cmd: 'connect', clientId: id, username, password: Buffer.from(token), clean: true, keepalive: 0 });
  }

  #onPacket(packet: Packet): void {
    if (packet.cmd === 'connack' && packet.returnCode === 0) {
      const topic = `devices/${this.options.id}/messages/devicebound/#`;
      this.#send({ cmd: 'subscribe', messageId: 1, subscriptions: [{ topic, qos: 1 }] });
    } else if (packet.cmd === 'suback' && packet.granted[0] === 1) {
      this.#isSubscribed = true;
    } else if (packet.cmd === 'puback') {
      const id = must(packet.messageId, 'a PUBACK has an id');
      const n = this.#inFlight.get(id);
      if (n !== undefined) this.writes.settle(n, 'acknowledged');
      this.#inFlight.delete(id);
      this.#answeredAtMs = performance.now();
    } else if (packet.cmd === 'publish') {
      this.received.push(packet.payload.toString());
      this.#send({ cmd: 'puback', messageId: packet.messageId });
    } else {
      this.#socket.destroy();
    }
  }

  #publish(): void {
    if (!this.#isSubscribed || !this.isPublishing || this.#isLeaving) return;
    const { id, eventsASecond } = this.options;
    const shape = {
      cmd: 'publish',
      topic: `devices/${id}/messages/events/`,
      qos: 1,
      dup: false,
      retain: false,
    } as const;
    this.#due = Math.min(this.#due + (eventsASecond * TICK_MS) / 1000, MOST_IN_FLIGHT - this.#inFlight.size);
    const packets: Buffer[] = [];
    for (; this.#due >= 1; this.#due--) {
      const n = this.writes.begin();
      const messageId = (n % 0xffff) + 1;
      this.#inFlight.set(messageId, n);
      packets.push(mqtt.generate({ ...shape, messageId, payload: `{"n":${n}}` }));
    }
    if (packets.length > 0) this.#socket.write(Buffer.concat(packets));
  }

  #send(packet: Packet): void {
    this.#socket.write(mqtt.generate(packet));
  }
}
