import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import type { MqttClient } from 'mqtt';
import type { MqttTarget } from '#clients/local-stack';
import { deviceToken, ignoring, mqttUserName, type HubClient, type Identity } from '#core/api';
import { SimulatedRoom } from './room.js';

export interface Behaviour {
  /** It counts readings a second. */
  readonly rate: number;
  readonly climb?: boolean;
}

export async function ensureDevice(hub: HubClient, id: string): Promise<Identity> {
  const found = await hub.call('GET /devices/:id', { id }).catch(ignoring('not_found'));
  return found ?? hub.call('PUT /devices/:id', { id, body: { deviceId: id } });
}

interface Observer {
  onStored(reading: string): void;
  onCommand(command: string): void;
  onTrouble(what: string): void;
}

const MAX_UNACKNOWLEDGED = 1000;

/** Connects as firmware would, and sends readings at a steady rate. */
export class SimulatedDevice {
  static async connect(
    identity: Identity,
    target: MqttTarget,
    behaviour: Behaviour,
    observer: Observer,
  ): Promise<SimulatedDevice> {
    // It is loaded here, so that the other commands start faster.
    const { connect } = await import('mqtt');
    const password = () => deviceToken(identity, target, 86_400);
    // The address that we dial may be an inside name, which the certificate lacks.
    const tls = {
      ca: target.ca,
      checkServerIdentity: (_: string, peer: PeerCertificate) => checkServerIdentity(target.host, peer),
    };
    const options = { clientId: identity.deviceId, username: mqttUserName(identity, target), password: password() };
    const client = connect(target.url, { ...tls, ...options, reconnectOnConnackError: true });
    client.on('reconnect', () => (client.options.password = password()));
    return new SimulatedDevice(identity.deviceId, client, behaviour, observer);
  }

  readonly room: SimulatedRoom;
  readonly #timer: NodeJS.Timeout;
  #index = 0;
  #unacknowledged = 0;

  private constructor(
    private readonly deviceId: string,
    private readonly client: MqttClient,
    { rate, climb = false }: Behaviour,
    private readonly observer: Observer,
  ) {
    this.room = new SimulatedRoom(climb);
    client.on('error', (error) => observer.onTrouble(error.message));
    client.on('offline', () => observer.onTrouble('offline'));
    client.on('message', (_, body) => {
      this.room.obey(body.toString());
      observer.onCommand(body.toString());
    });
    client.subscribe(`devices/${deviceId}/messages/devicebound/#`, { qos: 1 });

    // Timers run late and no faster than every millisecond, so each tick sends what has fallen due.
    const startMs = performance.now();
    let slots = 0;
    this.#timer = setInterval(
      () => {
        const due = Math.round(((performance.now() - startMs) * rate) / 1000);
        for (slots = Math.max(slots, due - Math.ceil(rate)); slots < due; slots++) this.#send();
      },
      Math.max(10, 1000 / rate),
    );
  }

  get isConnected(): boolean {
    return this.client.connected;
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.client.endAsync(this.#unacknowledged > 0 || !this.isConnected);
  }

  #send(): void {
    if (!this.isConnected || this.#unacknowledged >= MAX_UNACKNOWLEDGED) return;
    const reading = JSON.stringify({
      DeviceId: this.deviceId,
      Index: this.#index++,
      Data: this.room.reading,
      Date: new Date(),
    });
    this.room.tick();
    this.#unacknowledged++;
    const topic = `devices/${this.deviceId}/messages/events/%24.ct=application%2Fjson&%24.ce=utf-8`;
    this.client.publish(topic, reading, { qos: 1 }, (error) => {
      this.#unacknowledged--;
      if (!error) this.observer.onStored(reading);
    });
  }
}
