import assert from 'node:assert/strict';
import net from 'node:net';
import mqtt, { type IConnackPacket, type IConnectPacket, type IPublishPacket, type Packet } from 'mqtt-packet';
import { Wakeup } from '#core/base';

type Heard = Omit<IPublishPacket, 'payload'> & { readonly payload: string };

const PATIENCE_MS = 60_000;

/** An MQTT client that sends only what a test tells it to, so it can leave any step out. */
export class RawClient {
  static async connect(port: number, options: Partial<IConnectPacket>): Promise<RawClient> {
    const client = new RawClient(port, options.protocolVersion ?? 4);
    client.send({ cmd: 'connect', clientId: '', ...options });
    client.connack = await client.next<IConnackPacket>('connack');
    return client;
  }

  connack!: IConnackPacket;
  readonly socket: net.Socket;
  readonly closed: Promise<unknown>;
  /** These have come, and no call has taken them. */
  readonly unread: Packet[] = [];
  readonly #news = new Wakeup();
  #lastId = 0;

  private constructor(
    port: number,
    private readonly protocolVersion: number,
  ) {
    const parser = mqtt.parser({ protocolVersion }).on('packet', (packet) => {
      this.unread.push(packet);
      this.#news.notify();
    });
    this.socket = net.connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => {});
    this.socket.on('data', (chunk: Buffer) => parser.parse(chunk)).on('close', this.#news.notify);
    this.closed = new Promise((resolve) => this.socket.once('close', resolve));
  }

  /** Sends them in one write. */
  send(...packets: object[]): void {
    const { protocolVersion } = this;
    this.socket.write(Buffer.concat(packets.map((packet) => mqtt.generate(packet as Packet, { protocolVersion }))));
  }

  /** Takes the first packet of that kind. */
  async next<Found extends Packet>(cmd: Packet['cmd']): Promise<Found> {
    const deadline = AbortSignal.timeout(PATIENCE_MS);
    for (;;) {
      const index = this.unread.findIndex((packet) => packet.cmd === cmd);
      if (index >= 0) return this.unread.splice(index, 1)[0] as Found;
      assert.ok(!this.socket.closed && !deadline.aborted, `No ${cmd} came, but ${JSON.stringify(this.unread)}.`);
      await this.#news.wait(Infinity, deadline);
    }
  }

  /** Gives the code for each filter. */
  async subscribe(filters: string | string[], options: object = { qos: 1 }, properties?: object) {
    const subscriptions = [filters].flat().map((topic) => ({ topic, qos: 1, ...options }));
    this.send({ cmd: 'subscribe', messageId: ++this.#lastId, subscriptions, properties });
    return (await this.next<mqtt.ISubackPacket>('suback')).granted;
  }

  async unsubscribe(filter: string): Promise<void> {
    this.send({ cmd: 'unsubscribe', messageId: ++this.#lastId, unsubscriptions: [filter] });
    await this.next('unsuback');
  }

  /** Goes through all the steps of its QoS, and gives the reason code. */
  async publish(topic: string, payload: string | Buffer, options: Partial<IPublishPacket> = {}): Promise<number> {
    const { qos = 1 } = options;
    const messageId = ++this.#lastId;
    this.send({ cmd: 'publish', topic, payload, qos, messageId, ...options });
    if (qos === 0) return 0;
    const { reasonCode = 0 } = await this.next<mqtt.IPubackPacket>(qos === 1 ? 'puback' : 'pubrec');
    if (qos === 2 && reasonCode < 0x80) {
      this.send({ cmd: 'pubrel', messageId });
      await this.next('pubcomp');
    }
    return reasonCode;
  }

  /** Takes the next message, and does not answer it. */
  async peek(): Promise<Heard> {
    const packet = await this.next<IPublishPacket>('publish');
    return { ...packet, payload: String(packet.payload) };
  }

  /** Takes the next message, and goes through all the steps of its QoS. */
  async hear(): Promise<Heard> {
    const message = await this.peek();
    const { qos, messageId } = message;
    if (qos > 0) this.send({ cmd: qos === 1 ? 'puback' : 'pubrec', messageId });
    if (qos < 2) return message;
    await this.next('pubrel');
    this.send({ cmd: 'pubcomp', messageId });
    return message;
  }

  /** Gives the payloads before that one. It shows what did not come, with no wait. */
  async hearUntil(last: string): Promise<string[]> {
    const payloads = [];
    for (let payload; (payload = (await this.hear()).payload) !== last;) payloads.push(payload);
    return payloads;
  }

  async disconnect(more?: object): Promise<void> {
    this.send({ cmd: 'disconnect', ...more });
    await this.closed;
  }

  /** Hangs up with no DISCONNECT, once the broker has read all that it was sent. */
  async drop(): Promise<void> {
    this.send({ cmd: 'pingreq' });
    await this.next('pingresp');
    this.socket.destroy();
  }
}
