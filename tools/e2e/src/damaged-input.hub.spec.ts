// Damaged traffic on each listener. The parsers behind it have property tests of their own too.
import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import fc from 'fast-check';
import mqtt from 'mqtt-packet';
import { afterEach, beforeEach, expect, test } from 'vitest';
import WebSocket from 'ws';
import { createSasToken } from '#core/credentials';
import { damaged, eventually, typed } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { addPolicy, PlainClient } from './amqp-clients.js';

const hub = useSharedHub();
const bytesOf = (text) => Buffer.from(text, 'latin1');
const pids = async () => (await hub.ready()).status.services.map(({ pid }) => pid);
let before;
beforeEach(async () => void (before = { pids: await pids(), logged: hub.output.length }));
afterEach(async () => {
  expect(await pids()).toEqual(before.pids);
  expect(hub.output.slice(before.logged).match(/^.* ERROR .*/m)?.[0]).toBeUndefined();
});

/** Resolves to the hub's answer, once it has closed the connection too. */
async function exchange(socket, text) {
  let answer = '';
  socket.on('error', () => {}).on('data', (chunk) => (answer += chunk.toString('latin1')));
  await new Promise((closed) => socket.on('close', closed).end(bytesOf(text)));
  return answer;
}
const secure = (port) => tls.connect({ port, host: 'localhost', ca: hub.ca });

function conversation(device, protocolVersion) {
  const packets = [
    { cmd: 'subscribe', messageId: 1, subscriptions: [{ topic: '$iothub/twin/res/#', qos: 0 }] },
    {
      cmd: 'publish',
      qos: 1,
      messageId: 2,
      topic: `${device.topic}$.mid=1&%24.ct=application%2Fjson&a=b`,
      payload: '{"n":1}',
      properties: {
        contentType: 'application/json',
        userProperties: { specversion: '1.0', id: '1', source: '/a', type: 't' },
      },
    },
    {
      cmd: 'publish',
      qos: 1,
      messageId: 3,
      topic: '$iothub/twin/PATCH/properties/reported/?$rid=1',
      payload: '{"a":{"b":[1]}}',
    },
    { cmd: 'publish', topic: '$iothub/methods/res/200/?$rid=1', payload: '{}' },
    { cmd: 'puback', messageId: 9 },
    { cmd: 'unsubscribe', messageId: 4, unsubscriptions: ['$iothub/twin/res/#'] },
  ];
  const will = { topic: device.topic, payload: 'gone' };
  const [connect, ...rest] = [{ cmd: 'connect', protocolVersion, will, ...device.credentials() }, ...packets].map(
    (packet) => mqtt.generate(packet, { protocolVersion }).toString('latin1'),
  );
  return fc.oneof(
    damaged(connect).map((text) => ({ text })),
    {
      weight: 3,
      arbitrary: damaged(rest.join('')).map((text) => ({ text: connect + text, signsIn: true })),
    },
  );
}

test.each([4, 5])('MQTT of level %i, plain and over WebSocket', async (level) => {
  const device = await hub.addDevice();
  const overTcp = async ({ text, signsIn }) => {
    const socket = net.connect(hub.status.ports.mqtt, '127.0.0.1').on('error', () => {});
    const closed = new Promise((resolve) => socket.once('close', resolve));
    socket.write(bytesOf(text));
    // A damaged length may leave the hub waiting for more.
    if (signsIn) await Promise.race([once(socket, 'data'), closed]);
    socket.resume().end();
    await closed;
  };
  await fc.assert(fc.asyncProperty(conversation(device, level), overTcp), { numRuns: 150 });
  await fc.assert(
    fc.asyncProperty(conversation(device, level), async ({ text }) => {
      const socket = new WebSocket(`${hub.status.apiUrl.replace('http', 'ws')}/$iothub/websocket`, 'mqtt');
      await once(socket, 'open');
      socket.send(bytesOf(text), () => socket.close());
      await once(socket, 'close');
    }),
    { numRuns: 30 },
  );
  await eventually(async () => (await device.connect()).send({ well: true }));
});

test('HTTP requests, with their credentials, queries and bodies', async () => {
  const [device, stream, set] = [
    await hub.addDevice(),
    await hub.addStream(),
    await hub.define([typed('N Integer'), typed('At DateTime')]),
  ];
  const { name: policy, primaryKey: key } = await addPolicy(
    hub,
    'DataRead',
    'DataWrite',
    'RegistryRead',
    'ServiceConnect',
  );
  const token = createSasToken({ resource: 'localhost', policy, key, expiresAtMs: Date.now() + 3_600_000 });
  const event = 'ce-specversion: 1.0\r\nce-id: 1\r\nce-source: /a\r\nce-type: t\r\nce-time: 2030-01-31T08:00:00Z\r\n';
  const requests = [
    [`POST /api/streams/${stream}/events?partitionKey=a`, 'application/json', '{"n":[1,{"a":"b"}]}', event],
    [`POST /api/events/${set.name}?timeZone=Europe/Oslo`, 'text/csv', 'N;At\n1;2030-01-31 08:00\n"2";31.01.2030\n'],
    [
      `POST /api/events/${set.name}`,
      'application/json',
      '[{"AppProperties":{"a":1},"Data":{"N":1.0,"At":"2030-01-31"}}]',
    ],
    [
      `GET /odata/${set.name}?$filter=N%20gt%201%20and%20year(At)%20eq%202030&$orderby=N%20desc&$top=5`,
      'text/plain',
      '',
    ],
    ['POST /devices/query', 'application/json', `{"query":"SELECT deviceId FROM devices WHERE tags.a IN ['b', 1]"}`],
    [`PATCH /twins/${device.id}`, 'application/json', '{"tags":{"a":{"b":1}},"properties":{"desired":{"c":null}}}'],
    [
      `POST /api/devices/${device.id}/commands`,
      'application/json',
      '{"body":{"on":true},"key":"fan","properties":{"a":"b"}}',
    ],
    [
      `POST /devices/${device.id}/messages/events`,
      'application/vnd.microsoft.iothub.json',
      '[{"body":"e30=","properties":{"iothub-app-a":"b"}}]',
      '',
      device.credentials().password,
    ],
  ];
  const arbitraries = requests.map(([line, type, body, more = '', authorization = token]) => {
    const head = `${line} HTTP/1.1\r\nhost: localhost\r\nauthorization: ${authorization}\r\ncontent-type: ${type}\r\n${more}`;
    return fc.oneof(
      damaged(head).map((head) => [head, body]),
      damaged(line).map((bad) => [bad + head.slice(line.length), body]),
      damaged(body).map((body) => [head, body]),
    );
  });
  const { port } = new URL(hub.status.apiUrl);
  await fc.assert(
    fc.asyncProperty(fc.oneof(...arbitraries), async ([head, body]) => {
      const socket = net.connect(port, '127.0.0.1').on('error', () => {});
      socket.write(bytesOf(`${head}x: y\r\nconnection: close\r\ncontent-length: ${body.length}\r\n\r\n${body}`));
      const [answer] = await once(socket, 'data');
      socket.destroy();
      expect(answer.toString()).toMatch(/^HTTP\/1.1 [24]/);
    }),
    { numRuns: 800 },
  );
});

test("AMQP frames, taken from a client's own", async () => {
  const [stream, policy] = [
    await hub.addStream({ partitions: 1 }),
    await addPolicy(hub, 'ServiceConnect', 'DataWrite'),
  ];
  const client = new PlainClient(hub);
  const [{ socket }, written] = [client, []];
  const write = socket.write.bind(socket);
  socket.write = (bytes) => (written.push(bytes.toString('latin1')), write(bytes));
  await client.putToken(policy);
  const { messages } = await client.read(stream);
  client.connection.open_sender(stream).send({ body: 'text', application_properties: { a: 1 } });
  await eventually(() => expect(messages).toHaveLength(1));
  socket.destroy();
  await fc.assert(
    fc.asyncProperty(
      damaged(written.join('')),
      async (text) => void (await exchange(secure(hub.status.ports.amqps), text)),
    ),
    { numRuns: 150 },
  );
});

test('bytes that are no TLS, on each port that expects it', async () => {
  const { mqtts, https, amqps } = hub.status.ports;
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(mqtts, https, amqps),
      damaged('\x16\x03\x01\x00\x08\x01\x00\x00\x04\x03\x03ab', 'GET / HTTP/1.1\r\n\r\n'),
      async (port, text) => {
        expect(await exchange(net.connect(port, '127.0.0.1'), text)).not.toMatch(/HTTP|AMQP/);
      },
    ),
    { numRuns: 60 },
  );
});
