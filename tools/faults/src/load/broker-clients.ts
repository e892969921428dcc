import { connect, connectAsync, type MqttClient } from 'mqtt';
import type { PolicyView } from '#core/api';
import { pause } from '#core/base';
import { eventually, Mosquitto } from '#testing';
import type { Api } from './api.js';
import { WriteLog } from './write-log.js';

export const BRIDGED_TOPIC = 'bridged/numbers';
/** The subscriber also hears this device. */
export const HEARD_DEVICE = 'device-0';

const TICK_MS = 20;
/** With these it gives up on a silent connection within 6 s, and tries again after any refusal. */
const PERSISTENCE = {
  clean: false,
  resubscribe: false,
  keepalive: 3,
  connectTimeout: 5000,
  reconnectPeriod: 250,
  reconnectOnConnackError: true,
};

/** A publisher at a Mosquitto that a bridge of the hub subscribes to, and a subscriber with a session at the hub. */
export class BrokerClients {
  static async start(api: Api, hubPort: number): Promise<BrokerClients> {
    const mosquitto = await Mosquitto.start(['max_queued_messages 0']);
    const filters = [BRIDGED_TOPIC, `devices/${HEARD_DEVICE}/#`];
    const topics = { publish: [BRIDGED_TOPIC], subscribe: filters };
    const { name, primaryKey } = await api.call<PolicyView>('POST', '/api/policies', { name: 'clients', topics });
    const subscriber = connect(`mqtt://127.0.0.1:${hubPort}`, {
      clientId: 'audited',
      username: name,
      password: primaryKey,
      ...PERSISTENCE,
    });
    const url = `mqtt://127.0.0.1:${mosquitto.port}`;
    const clients = new BrokerClients(mosquitto, await connectAsync(url), subscriber);
    await eventually(() => subscriber.subscribeAsync(filters, { qos: 1 }));
    await api.call('POST', '/api/bridges', { name: 'old', url, policy: name, subscribe: [BRIDGED_TOPIC] });
    await mosquitto.logs(new RegExp(BRIDGED_TOPIC));
    return clients;
  }

  /** This is what Mosquitto has acknowledged. */
  readonly writes = new WriteLog();
  readonly heard = { bridged: [] as number[], device: [] as number[] };
  isPublishing = true;

  private constructor(
    private readonly mosquitto: Mosquitto,
    private readonly publisher: MqttClient,
    private readonly subscriber: MqttClient,
  ) {
    subscriber
      .on('error', () => {})
      .on('message', (topic, body) => {
        this.heard[topic === BRIDGED_TOPIC ? 'bridged' : 'device'].push(
          (JSON.parse(body.toString()) as { n: number }).n,
        );
      });
  }

  async run(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await pause(TICK_MS)) {
      if (!this.isPublishing) continue;
      const n = this.writes.begin();
      await this.publisher.publishAsync(BRIDGED_TOPIC, `{"n":${n}}`, { qos: 1 });
      this.writes.settle(n, 'acknowledged');
    }
    await Promise.all([this.publisher.endAsync(true), this.subscriber.endAsync(true)]);
    await this.mosquitto.stop();
  }
}
