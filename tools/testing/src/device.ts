import { connectAsync, type IClientOptions, type MqttClient } from 'mqtt';
import type { CommandView, ConnectionView, Identity } from '#core/api';
import { createSasToken } from '#core/credentials';
import type { EventView } from '#core/events';
import type { HubApi } from './hub-api.js';

/** A registered device, with a plain MQTT client over TLS. */
export class TestDevice {
  readonly id: string;
  readonly key: string;
  /** The bodies of the commands that reached any of its connections. */
  readonly received: string[] = [];
  client!: MqttClient;
  /** Resolves when the latest connection closes. */
  closed!: Promise<void>;
  readonly #clients: MqttClient[] = [];
  readonly #route: string;

  constructor(
    private readonly hub: HubApi,
    identity: Identity,
  ) {
    this.id = identity.deviceId;
    this.key = identity.authentication.symmetricKey.primaryKey!;
    this.#route = `/api/devices/${encodeURIComponent(this.id)}`;
  }

  get topic(): string {
    return `devices/${this.id}/messages/events/`;
  }

  credentials({ key = this.key, seconds = 3600, policy }: { key?: string; seconds?: number; policy?: string } = {}) {
    const { host } = this.hub.status;
    const password = createSasToken({
      resource: `${host}/devices/${this.id}`,
      key,
      policy,
      expiresAtMs: Date.now() + seconds * 1000,
    });
    return { clientId: this.id, username: `${host}/${this.id}/?api-version=2021-04-12`, password };
  }

  async connect(options: IClientOptions = {}): Promise<this> {
    const url = `mqtts://localhost:${this.hub.status.ports.mqtts}`;
    const client = await connectAsync(
      url,
      { ca: this.hub.ca, reconnectPeriod: 0, ...this.credentials(), ...options },
      false,
    );
    this.#clients.push((this.client = client));
    client.on('error', () => {}).on('message', (_, body) => this.received.push(body.toString()));
    this.closed = new Promise((resolve) => client.once('close', resolve));
    return this;
  }

  /** Resolves on PUBACK. A body that is not text or bytes is sent as JSON. */
  async send(body: unknown, bag = ''): Promise<void> {
    const payload = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const lost = this.closed.then(() => Promise.reject(new Error(`The connection of ${this.id} closed.`)));
    await Promise.race([this.client.publishAsync(this.topic + bag, payload, { qos: 1 }), lost]);
  }

  async sendAll(bodies: readonly unknown[]): Promise<void> {
    await Promise.all(bodies.map((body) => this.send(body)));
  }

  async listen(qos: 0 | 1 = 1): Promise<this> {
    await this.client.subscribeAsync(`devices/${this.id}/messages/devicebound/#`, { qos });
    return this;
  }

  disconnect(): void {
    for (const client of this.#clients.splice(0)) client.end(true);
  }

  events = () =>
    this.hub.get<EventView[]>(`/api/streams/telemetry/events?limit=100000&deviceId=${encodeURIComponent(this.id)}`);
  hubEvents = () =>
    this.hub.get<EventView[]>(`/api/streams/hub-events/events?limit=100000&deviceId=${encodeURIComponent(this.id)}`);
  commands = () => this.hub.get<CommandView[]>(`${this.#route}/commands`);
  commandBodies = async () => (await this.commands()).map(({ body }) => body);
  commandStates = async () => (await this.commands()).map(({ state }) => state);
  command = (command: object) => this.hub.post<CommandView>(`${this.#route}/commands`, command);
  disconnects = async () => (await this.hub.get<ConnectionView>(`${this.#route}/connection`)).disconnects;
}
