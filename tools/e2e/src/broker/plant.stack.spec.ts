// A plant's hub, from the example file, through the death of its processes and up to its limits.
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { eventually, Hub, Program, range } from '#testing';
import { connect, subscriber, troubled } from './clients.js';

const NODE_RED = 'node_modules/.node-red/node_modules/node-red/red.js';
const PASSWORDS = {
  SENSOR_PASSWORD: 'frost-of-sensors',
  NODE_RED_PASSWORD: 'frost-of-flows',
  LOGGER_PASSWORD: 'frost-of-logger',
};
const LIMITS = {
  TIDEGATE_MAX_MQTT_SESSIONS: '70',
  TIDEGATE_MAX_MQTT_SUBSCRIPTIONS: '3',
  TIDEGATE_MAX_RETAINED_TOPICS: '5',
  TIDEGATE_MAX_RETAINED_BYTES: '2000',
};
const V5 = { protocolVersion: 5 };

let hub;
let all;
beforeAll(async () => {
  hub = await Hub.start({ args: ['--apply', 'examples/cold-stores.yaml'], env: { ...PASSWORDS, ...LIMITS } });
  all = await hub.addClientPolicy();
});
afterAll(() => hub.remove());

/** Runs a flow that prints each message of those topics. */
function startNodeRed() {
  const folder = hub.folder.path('node-red');
  const input = (topic) => ({
    id: topic.replace(/\W/g, ''),
    z: 'flow',
    type: 'mqtt in',
    topic,
    qos: '2',
    datatype: 'utf8',
    broker: 'hub',
    wires: [['print']],
  });
  const flows = [
    { id: 'flow', type: 'tab' },
    { id: 'hub', type: 'mqtt-broker', broker: '127.0.0.1', port: `${hub.status.ports.mqtt}` },
    input('plant/#'),
    input('logger/#'),
    {
      id: 'print',
      z: 'flow',
      type: 'function',
      func: 'console.log(`heard ${msg.topic} ${JSON.stringify(msg.payload)}`);',
      wires: [],
    },
  ];
  const files = {
    'flows.json': JSON.stringify(flows),
    'flows_cred.json': JSON.stringify({ hub: { user: 'node-red', password: PASSWORDS.NODE_RED_PASSWORD } }),
    'settings.js':
      'module.exports = { flowFile: "flows.json", credentialSecret: false, httpAdminRoot: false, httpNodeRoot: false, telemetry: { enabled: false } };',
  };
  fs.mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
  const program = new Program([NODE_RED, '--userDir', folder]);
  onTestFinished(() => program.stop());
  return program;
}

test('sixty sensors and a gateway fill a data set and feed a Node-RED flow, from one file and no code', async () => {
  const nodeRed = startNodeRed();
  await eventually(async () => {
    const clients = await hub.get('/api/mqtt/clients?policy=node-red');
    expect(clients, nodeRed.output).toMatchObject([{ subscriptions: { 'plant/#': 2, 'logger/#': 2 } }]);
  });
  await Promise.all(
    range(60).map(async (n) => {
      const topic = `plant/${['north', 'south', 'west'][n % 3]}/f${n}`;
      const version = [{ protocolId: 'MQIsdp', protocolVersion: 3 }, {}, V5][n % 3];
      const will = { topic: `${topic}/status`, payload: 'Offline' };
      const sensor = await connect(hub, {
        username: 'sensors',
        password: PASSWORDS.SENSOR_PASSWORD,
        clientId: `esp-${n}`,
        will,
        ...version,
      });
      await sensor.publish(`${topic}/status`, 'Online');
      await sensor.publish(`${topic}/temperature`, n === 0 ? 'nan' : `-18.${n}`, { qos: n % 3 });
    }),
  );
  const logger = await connect(hub, { username: 'logger', password: PASSWORDS.LOGGER_PASSWORD });
  await logger.publish(
    'logger/north',
    range(20)
      .map((n) => `p${n};-21,5`)
      .join('\r\n'),
  );

  await eventually(async () => {
    const { value: rows } = await hub.get(
      '/odata/Temperatures?$orderby=device&$select=device,site,temperature,_DeviceId',
    );
    expect(rows).toHaveLength(80);
    expect([rows[0], rows[1], rows[79]]).toMatchObject([
      { device: 'f0', site: 'north', temperature: null },
      { device: 'f1', site: 'south', temperature: -18.1, _DeviceId: 'f1' },
      { device: 'p9', site: 'north', temperature: -21.5 },
    ]);
    expect(nodeRed.output.match(/^heard /gm)).toHaveLength(121);
  });
  expect(nodeRed.output).toContain('heard plant/south/f1/temperature "-18.1"');
  const { devices, consumers } = await hub.get('/api/overview');
  expect([devices.total, devices.connected, consumers.filter(({ deadLetters }) => deadLetters > 0)]).toEqual([
    81,
    61,
    [],
  ]);
});

test('after a gateway is killed, sessions and retained messages go on, QoS 2 comes once, and wills are sent', async () => {
  const lasting = { ...all, clientId: 'lasting', clean: false };
  const [first, publisher] = [
    await connect(hub, lasting),
    await connect(hub, { ...all, will: { topic: 'kill/will', payload: 'gone', qos: 1 } }),
  ];
  await first.subscribe('kill/#', { qos: 2 });
  for (const payload of ['done', 'received', 'sent'])
    await publisher.publish('kill/a', payload, { qos: 2, retain: true });
  await first.hear();
  const [received, sent] = [await first.peek(), await first.peek()];
  first.send({ cmd: 'pubrec', messageId: received.messageId });
  await first.next('pubrel');

  process.kill(hub.pids('device-gateway')[0], 'SIGKILL');
  await first.closed;
  const second = await eventually(() => connect(hub, lasting));
  expect(second.connack.sessionPresent).toBe(true);
  expect(await second.hear()).toMatchObject({ payload: 'sent', messageId: sent.messageId, dup: true });
  expect(await second.hearUntil('gone')).toEqual([]);
  expect((await (await subscriber(hub, all, 'kill/a')).hear()).payload).toBe('sent');
  await hub.ready();
});

test('a session outlasts a stop of the whole hub', async () => {
  const lasting = { ...all, clientId: 'stopped', clean: false };
  const first = await subscriber(hub, lasting, 'stop');
  for (const payload of ['heard', 'waiting']) await first.publish('stop', payload);
  await first.hear();
  await first.drop();
  await hub.down();
  await hub.up({ env: LIMITS });
  expect((await (await connect(hub, lasting)).hear()).payload).toBe('waiting');
});

test('past a limit the refusal names it, and what is within it still works', async () => {
  await hub.call('DELETE', '/api/mqtt/retained?filter=%23');
  const policy = await hub.addClientPolicy();
  const client = await connect(hub, { ...policy, ...V5 });
  expect(await client.subscribe(['a', 'b', 'c', 'd'])).toEqual([1, 1, 1, 0x97]);
  await troubled(hub, policy, /TIDEGATE_MAX_MQTT_SUBSCRIPTIONS/);

  const retain = (n, size) => client.publish(`full/${n}`, Buffer.alloc(size), { retain: true });
  const codes = [];
  for (const [n, size] of [...range(6).map((n) => [n, 1]), [0, 1997], [0, 1996], [1, 0], [5, 1]])
    codes.push(await retain(n, size));
  expect(codes).toEqual([0, 0, 0, 0, 0, 0x97, 0x97, 0, 0, 0]);
  await troubled(hub, policy, /retains 5 topics at most/);
  await troubled(hub, policy, /retains 2000 bytes at most/);

  const session = (n) => connect(hub, { ...policy, ...V5, clientId: `${n}` });
  await Promise.all(range(69).map(session));
  expect([(await session(69)).connack.reasonCode, (await session(0)).connack.reasonCode]).toEqual([0x97, 0]);
  await troubled(hub, policy, /70 sessions/);
});
