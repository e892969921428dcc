import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import type { MqttClient } from 'mqtt';
import type { HubAddress, Identity } from '#core/api';
import { route } from '../api-paths.js';
import { deviceToken, userName } from '../devices/credentials.js';
import { ignoring, type HubClient } from '../hub-client.js';
import { Room } from './room.js';

export interface Behaviour {
  /** Readings a second. */
  readonly rate: number;
  readonly climb?: boolean;
}

export async function ensureDevice(hub: HubClient, deviceId: string): Promise<Identity> {
  const path = route`/devices/${deviceId}`;
  return (await hub.get<Identity>(path).catch(ignoring('not_found'))) ?? hub.call('PUT', path, { body: { deviceId } });
}

export interface Target extends HubAddress {
  readonly url: string;
  readonly ca: string | undefined;
}

export async function targetOf(hub: HubClient): Promise<Target> {
  const address = await hub.address();
  return {
    ...address,
    ca: await hub.authority(),
    url: hub.mqttUrl ?? `mqtts://${new URL(hub.url).hostname}:${address.ports.mqtts}`,
  };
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
    target: Target,
    behaviour: Behaviour,
    observer: Observer,
  ): Promise<SimulatedDevice> {
    // Loaded here, so that the other commands start faster.
    const { connect } = await import('mqtt');
    const password = () => deviceToken(identity, target, 86_400);
    // The address that we dial may be an inside name, which the certificate lacks.
    const tls = {
      ca: target.ca,
      checkServerIdentity: (_: string, peer: PeerCertificate) => checkServerIdentity(target.host, peer),
    };
    const options = { clientId: identity.deviceId, username: userName(identity, target), password: password() };
    const client = connect(target.url, { ...tls, ...options, reconnectOnConnackError: true });
    client.on('reconnect', () => (client.options.password = password()));
    return new SimulatedDevice(identity.deviceId, client, behaviour, observer);
  }

  readonly room: Room;
  readonly #timer: NodeJS.Timeout;
  #index = 0;
  #unacknowledged = 0;

  private constructor(
    private readonly deviceId: string,
    private readonly client: MqttClient,
    { rate, climb = false }: Behaviour,
    private readonly observer: Observer,
  ) {
    this.room = new Room(climb);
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
    this.client.publish(
      `devices/${this.deviceId}/messages/events/%24.ct=application%2Fjson&%24.ce=utf-8`,
      reading,
      { qos: 1 },
      (error) => {
        this.#unacknowledged--;
        if (!error) this.observer.onStored(reading);
      },
    );
  }
}
