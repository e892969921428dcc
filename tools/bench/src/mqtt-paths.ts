import assert from 'node:assert/strict';
import tls from 'node:tls';
import { sum } from '#core/base';
import { TELEMETRY } from '#core/events';
import { EventLog } from '#platform/kafka';
import { unique, type Hub } from '#testing';
import { register, type Login } from './fleet.js';
import { Publisher, type Listener } from './load.js';
import { alternate, perSecond, RATE, ratios, type Finding, type Options, type Sample } from './measure.js';
import { MosquittoPipe } from './mosquitto.js';
import type { Paths } from './suite.js';
import { withPeak } from './usage.js';

interface Shape {
  readonly connections: number;
  readonly inFlight: number;
  readonly events: number;
}

const BUSY = { connections: 100, inFlight: 20, events: 500_000 };
const MANY = { connections: 1000, inFlight: 1, events: 200_000 };

/** Acknowledged MQTT publishes into Kafka. */
export const MQTT_PATHS: Paths<Hub> = {
  mqtt: (hub, options) => besideMosquitto(hub, options, BUSY, 2.5),
  'mqtt-many': (hub, options) => besideMosquitto(hub, options, MANY, 1.2),
  'mqtt-tls': besidePlain,
};

class Load {
  static async register(hub: Hub, shape: Shape, { scale, events = shape.events }: Options): Promise<Load> {
    const logins = await register(hub, shape.connections * scale, unique('s'));
    return new Load(hub, logins, shape.inFlight, Math.ceil(events / logins.length));
  }

  readonly events: number;
  readonly shape: string;

  private constructor(
    private readonly hub: Hub,
    private readonly logins: readonly Login[],
    private readonly inFlight: number,
    private readonly eventsEach: number,
  ) {
    this.events = eventsEach * logins.length;
    this.shape = `${logins.length.toLocaleString('en')} × ${inFlight}`;
  }

  toGateway(listener: Listener): Promise<Sample> {
    return withPeak(this.hub.pids('device-gateway'), () => this.run(listener, TELEMETRY));
  }

  /** `done` resolves when Kafka has every event, if the acknowledgements do not say so. */
  async run(listener: Listener, stream: string, done?: Promise<unknown>): Promise<Sample> {
    const before = await storedIn(this.hub, stream);
    const publishers = await Publisher.connectAll(listener, this.logins, this.inFlight);
    const rate = await perSecond(this.events, () => {
      for (const publisher of publishers) publisher.publish(this.eventsEach);
      return Promise.all([done, ...publishers.map((publisher) => publisher.acknowledged())]);
    });
    await Promise.all(publishers.map((publisher) => publisher.close()));
    assert.equal((await storedIn(this.hub, stream)) - before, this.events, `${stream} does not hold each event once.`);
    return { [RATE]: rate };
  }
}

async function storedIn(hub: Hub, stream: string): Promise<number> {
  const log = new EventLog(hub.kafka.options, console);
  return sum(await log.offsetsAt(stream, 'latest').finally(() => log.close()));
}

async function besideMosquitto(hub: Hub, options: Options, shape: Shape, atLeast: number): Promise<Finding> {
  const load = await Load.register(hub, shape, options);
  const stream = await hub.addStream();
  const pipe = options.hasPeers && (await MosquittoPipe.start(hub, `tidegate.${stream}`));
  const of = 'Tidegate';
  const to = 'Mosquitto into kcat';
  const contenders = {
    [of]: () => load.toGateway({ port: hub.status.ports.mqtt }),
    [to]: pipe && (async () => load.run(pipe, stream, (await pipe.open(load.events)).done)),
  };
  const figures = await alternate(contenders, options.runs).finally(() => pipe && pipe.stop());
  return {
    title: `MQTT QoS 1 into Kafka, connections × in flight ${load.shape}: ${load.events} events`,
    figures,
    outcomes: ratios(figures, { name: `MQTT ${load.shape}, to Mosquitto`, of, to, target: { atLeast } }),
  };
}

async function besidePlain(hub: Hub, options: Options): Promise<Finding> {
  const load = await Load.register(hub, { ...BUSY, events: 2 * BUSY.events }, options);
  const { mqtt, mqtts } = hub.status.ports;
  const secureContext = tls.createSecureContext({ ca: hub.ca });
  const of = 'TLS';
  const to = 'Plain';
  const figures = await alternate(
    { [of]: () => load.toGateway({ port: mqtts, secureContext }), [to]: () => load.toGateway({ port: mqtt }) },
    options.runs,
  );
  return {
    title: `MQTT QoS 1 into Kafka over TLS, connections × in flight ${load.shape}: ${load.events} events`,
    figures,
    outcomes: ratios(figures, { name: 'MQTT over TLS, to plain', of, to, target: { atLeast: 0.7 } }),
  };
}
