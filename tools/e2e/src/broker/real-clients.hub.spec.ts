import { spawn } from 'node:child_process';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { eventually, Mosquitto, run, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { connect, connectTo, subscriber } from './clients.js';

const hub = useSharedHub();
let policy;
beforeAll(async () => void (policy = await hub.addClientPolicy()));

const access = () => [
  '-h',
  'localhost',
  '-p',
  `${hub.status.ports.mqtts}`,
  '--cafile',
  hub.status.caFile,
  '-u',
  policy.username,
  '-P',
  policy.password,
];
const subscribed = (filter) =>
  eventually(async () =>
    expect((await hub.get('/api/mqtt/clients')).some(({ subscriptions }) => filter in subscriptions)).toBe(true),
  );

test.each(['mqttv31', 'mqttv311', 'mqttv5'])(
  "Mosquitto's clients speak %s over TLS, at QoS 2 and with a session",
  async (version) => {
    const root = unique('t');
    const both = [...access(), '-V', version, '-q', '2'];
    const subscribe = (...more) => run('mosquitto_sub', [...both, '-c', '-i', root, '-t', `${root}/#`, '-v', ...more]);
    expect((await subscribe('-E')).code).toBe(0);
    expect((await run('mosquitto_pub', [...both, '-t', `${root}/a`, '-l'], { input: '1\n2\n' })).code).toBe(0);
    expect((await subscribe('-C', '2', '-W', '60')).stdout).toBe(`${root}/a 1\n${root}/a 2\n`);
  },
);

test('a Mosquitto bridge with its default settings carries both ways, with no loop', async () => {
  const root = unique('t');
  const local = await subscriber(hub, policy, `${root}/#`);
  const mosquitto = await Mosquitto.start([
    'connection tidegate',
    `address 127.0.0.1:${hub.status.ports.mqtt}`,
    `remote_username ${policy.username}`,
    `remote_password ${policy.password}`,
    `topic ${root}/# both 1`,
  ]);
  onTestFinished(() => mosquitto.stop());
  const remote = await connectTo(mosquitto.port, {});
  await remote.subscribe(`${root}/#`);
  await subscribed(`${root}/#`);
  await eventually(async () =>
    expect(await hub.get('/api/mqtt/topics?filter=$SYS/broker/connection/%23')).toContainEqual(
      expect.objectContaining({ body: '1', retained: true }),
    ),
  );
  await eventually(async () =>
    expect(
      (await hub.get('/api/mqtt/clients')).filter(({ subscriptions }) => `${root}/#` in subscriptions),
    ).toHaveLength(2),
  );

  for (const [sender, payload] of [
    [remote, 'up'],
    [local, 'down'],
    [remote, 'end'],
  ]) {
    await sender.publish(`${root}/${payload}`, payload, { retain: true });
    expect([await local.hearUntil(payload), await remote.hearUntil(payload)]).toEqual([[], []]);
  }
  expect((await (await subscriber(hub, policy, `${root}/up`)).hear()).retain).toBe(true);
});

const PAHO = `
import sys, paho.mqtt.client as mqtt
from paho.mqtt.properties import Properties, PacketTypes
port, user, key, root = sys.argv[1:]
def answer(client, _, message):
    properties = Properties(PacketTypes.PUBLISH)
    properties.CorrelationData = message.properties.CorrelationData
    client.publish(message.properties.ResponseTopic, message.payload.upper(), qos=2, properties=properties)
client = mqtt.Client(protocol=mqtt.MQTTv5, transport='websockets')
client.username_pw_set(user, key)
client.on_connect = lambda client, *_: client.subscribe(root + '/ask', qos=2)
client.on_message = answer
client.connect('127.0.0.1', int(port))
client.loop_forever()`;

test.runIf(process.platform === 'linux')('Paho answers a request over a WebSocket, in MQTT 5', async () => {
  const root = unique('t');
  const paho = spawn(
    '/usr/bin/python3',
    ['-c', PAHO, `${hub.status.ports.http}`, policy.username, policy.password, root],
    { stdio: 'inherit' },
  );
  onTestFinished(() => void paho.kill());
  await subscribed(`${root}/ask`);
  const asker = await connect(hub, { ...policy, protocolVersion: 5 });
  await asker.subscribe(`${root}/answer`, { qos: 2 });
  const correlationData = Buffer.of(1, 255);
  await asker.publish(`${root}/ask`, 'frost', {
    qos: 2,
    properties: { responseTopic: `${root}/answer`, correlationData },
  });
  expect(await asker.hear()).toMatchObject({ payload: 'FROST', qos: 2, properties: { correlationData } });
});
