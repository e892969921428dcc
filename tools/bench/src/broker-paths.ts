// Publishers to subscribers at QoS 1, beside Mosquitto, which stores nothing.
import assert from 'node:assert/strict';
import { itemAt, pause } from '#core/base';
import { range, unique, type Hub } from '#testing';
import type { Login } from './fleet.js';
import { Publisher } from './load.js';
import { alternate, perSecond, quantile, ratios, type Finding, type Options, type Sample } from './measure.js';
import { startPeer } from './mosquitto.js';
import { Subscriber } from './subscriber.js';
import type { Paths } from './suite.js';
import { withPeak } from './usage.js';

interface Broker {
  readonly port: number;
  readonly username: string;
  readonly password: string;
}

interface Shape {
  readonly publishers: number;
  readonly inFlight: number;
  readonly subscribers: number;
  readonly messages: number;
}

const DELIVERIES = 'deliveries a second';
const P99 = 'ms at p99';
const FAN_OUT = { publishers: 1, inFlight: 100, subscribers: 100, messages: 10_000 };
const FAN_IN = { publishers: 100, inFlight: 20, subscribers: 1, messages: 300_000 };
const PACED = { aSecond: 1000, messages: 4000 };

export const BROKER_PATHS: Paths<Hub> = {
  'fan-out': (hub, options) =>
    besideMosquitto(hub, options, { ...FAN_OUT, subscribers: FAN_OUT.subscribers * options.scale }, 2),
  'fan-in': (hub, options) =>
    besideMosquitto(hub, options, { ...FAN_IN, publishers: FAN_IN.publishers * options.scale }, 1.5),
  subscriptions: besideIdleSubscriptions,
  delivery: measureDelay,
};

const brokerOf = async (hub: Hub): Promise<Broker> => ({
  port: hub.status.ports.mqtt,
  ...(await hub.addClientPolicy()),
});

const loginsTo = ({ username, password }: Broker, count: number): Login[] =>
  range(count).map((index) => ({
    clientId: unique(`client-${index}`),
    username,
    password,
    topic: `plant/north/sensor-${index}/reading`,
  }));

const subscribersOf = (broker: Broker, count: number, filters: (index: number) => string[] = () => ['plant/#']) =>
  Promise.all(loginsTo(broker, count).map((login, index) => Subscriber.connect(broker.port, login, filters(index))));

async function run(broker: Broker, shape: Shape): Promise<Sample> {
  const subscribers = await subscribersOf(broker, shape.subscribers);
  const publishers = await Publisher.connectAll(broker, loginsTo(broker, shape.publishers), shape.inFlight);
  const each = Math.ceil(shape.messages / publishers.length);
  const messages = each * publishers.length;
  const rate = await perSecond(messages * subscribers.length, () => {
    for (const publisher of publishers) publisher.publish(each);
    return Promise.all([
      ...publishers.map((one) => one.acknowledged()),
      ...subscribers.map((one) => one.hears(messages)),
    ]);
  });
  await Promise.all([...publishers, ...subscribers].map((client) => client.close()));
  assert.ok(
    subscribers.every(({ heard }) => heard === messages),
    'A subscriber has not heard each message once.',
  );
  return { [DELIVERIES]: rate };
}

async function besideMosquitto(hub: Hub, options: Options, usual: Shape, atLeast: number): Promise<Finding> {
  const shape = { ...usual, messages: options.events ?? usual.messages };
  const broker = await brokerOf(hub);
  const peer = options.hasPeers && (await startPeer());
  const contenders = {
    Tidegate: () => withPeak(hub.pids('device-gateway'), () => run(broker, shape)),
    Mosquitto: peer && (() => run({ ...broker, port: peer.port }, shape)),
  };
  const figures = await alternate(contenders, options.runs).finally(() => peer && peer.stop());
  const name = `Publishers to subscribers, ${shape.publishers} to ${shape.subscribers}`;
  return {
    title: `${name}: ${shape.messages} messages`,
    figures,
    outcomes: ratios(figures, {
      name: `${name}, to Mosquitto`,
      of: 'Tidegate',
      to: 'Mosquitto',
      unit: DELIVERIES,
      target: { atLeast },
    }),
  };
}

async function besideIdleSubscriptions(hub: Hub, { runs, scale }: Options): Promise<Finding> {
  const broker = await brokerOf(hub);
  const filters = (client: number) =>
    range(100).map((index) => `plant/${index % 2 ? '+' : 'south'}/other-${client}/${index}/#`);
  const of = 'With them';
  const to = 'Without';
  const withThem = async () => {
    const idle = await subscribersOf(broker, 100 * scale, filters);
    return run(broker, FAN_IN).finally(() => Promise.all(idle.map((client) => client.close())));
  };
  const figures = await alternate({ [of]: withThem, [to]: () => run(broker, FAN_IN) }, runs);
  const name = `${(10_000 * scale).toLocaleString('en')} subscriptions that match nothing`;
  return {
    title: name,
    figures,
    outcomes: ratios(figures, { name: `${name}, to none`, of, to, unit: DELIVERIES, target: { atLeast: 0.8 } }),
  };
}

/** Acknowledgements and deliveries both come in the order of their publishes. */
async function delaysOf(broker: Broker): Promise<Record<'heard' | 'acknowledged', number[]>> {
  const subscriber = itemAt(await subscribersOf(broker, 1), 0);
  const publisher = itemAt(await Publisher.connectAll(broker, loginsTo(broker, 1), PACED.aSecond), 0);
  const sentAt: number[] = [];
  const delays = { heard: [] as number[], acknowledged: [] as number[] };
  const note = (own: number[]) => own.push(performance.now() - itemAt(sentAt, own.length));
  subscriber.onMessage = () => note(delays.heard);
  publisher.onAcknowledged = (count) => {
    while (delays.acknowledged.length < count) note(delays.acknowledged);
  };
  for (const startMs = performance.now(); sentAt.length < PACED.messages; await pause(1)) {
    const due = Math.min(PACED.messages, ((performance.now() - startMs) * PACED.aSecond) / 1000);
    while (sentAt.length < due) {
      sentAt.push(performance.now());
      publisher.publish(1);
    }
  }
  await Promise.all([publisher.acknowledged(), subscriber.hears(PACED.messages)]);
  await Promise.all([publisher.close(), subscriber.close()]);
  return delays;
}

async function measureDelay(hub: Hub, { runs }: Options): Promise<Finding> {
  const broker = await brokerOf(hub);
  const sampleOf = (delays: number[]) => ({ [P99]: quantile(delays, 0.99), 'ms at the median': quantile(delays, 0.5) });
  const of = 'Publish to subscriber';
  const to = 'Publish to PUBACK';
  let last: Awaited<ReturnType<typeof delaysOf>>;
  const figures = await alternate(
    {
      [of]: async () => sampleOf((last = await delaysOf(broker)).heard),
      [to]: async () => sampleOf(last.acknowledged),
    },
    runs,
  );
  return {
    title: `One publisher to one subscriber, at ${PACED.aSecond} a second`,
    figures,
    outcomes: ratios(figures, { name: 'Delivery to PUBACK, p99', of, to, unit: P99, target: { atMost: 3 } }),
  };
}
