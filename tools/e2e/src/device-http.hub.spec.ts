import http from 'node:http';
import azure from 'azure-iot-device';
import transports from 'azure-iot-device-http';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { agentFor, keyed } from './azure-clients.js';

const hub = useSharedHub();
const BATCH = { 'content-type': 'application/vnd.microsoft.iothub.json' };
const as = (device, method, path, body, headers) =>
  hub.request(method, `/devices/${device.id}/messages/${path}`, body, {
    authorization: device.credentials().password,
    ...headers,
  });

async function httpClient(device) {
  const client = azure.Client.fromConnectionString(`HostName=localhost;${keyed(device)}`, transports.Http);
  await client.setOptions({ http: { agent: agentFor(hub), receivePolicy: { interval: 0.05, drain: true } } });
  onTestFinished(() => client.close());
  return client;
}

function message(body, properties, fields) {
  const made = Object.assign(new azure.Message(body), fields);
  for (const property of Object.entries(properties)) made.properties.add(...property);
  return made;
}

test("Azure's SDK sends single and batched events, with their properties as written", async () => {
  const device = await hub.addDevice();
  const client = await httpClient(device);
  await client.sendEvent(message('1', { alarmLevel: 'hög' }, { messageId: 'm1', contentType: 'application/json' }));
  await client.sendEventBatch([message('2', { N: 'a' }), message('3', {})]);
  expect(await device.events()).toMatchObject([
    {
      body: 1,
      properties: { alarmLevel: 'hög' },
      systemProperties: { 'message-id': 'm1', 'content-type': 'application/json' },
    },
    { body: 2, properties: { N: 'a' } },
    { body: 3, deviceId: device.id },
  ]);
});

test("Azure's SDK abandons, completes and rejects commands", async () => {
  const device = await hub.addDevice();
  await device.command({ body: 'A', properties: { Level: 'x' } });
  await device.command({ body: 'B' });
  const [client, verbs, seen] = [await httpClient(device), ['abandon', 'complete', 'reject'], []];
  client.on('message', (command) => {
    seen.push(`${command.data} ${command.properties.getValue('iothub-app-level')}`);
    client[verbs.shift()](command, () => {});
  });
  await eventually(async () => expect(await device.commandStates()).toEqual(['completed', 'rejected']));
  expect(seen).toEqual(['A x', 'A x', 'B undefined']);
});

test("a lock ends with its delivery and is its device's own, and any text in a command fits a header", async () => {
  const [device, other] = [await hub.addDevice(), await hub.addDevice()];
  expect((await as(device, 'GET', 'devicebound')).status).toBe(204);
  await device.command({ body: { on: true }, messageId: '灯', properties: { 'a b': 'x\r\ny: 1' } });
  const { headers, text } = await as(device, 'GET', 'deviceBound');
  expect([text, headers.get('iothub-messageid'), headers.get('iothub-app-a%20b')]).toEqual([
    '{"on":true}',
    '%E7%81%AF',
    'x%0D%0Ay: 1',
  ]);
  const lock = JSON.parse(headers.get('etag'));
  expect((await as(other, 'DELETE', `devicebound/${lock}`)).status).toBe(412);
  await eventually(async () => expect((await as(device, 'GET', 'devicebound')).status).toBe(200));
  expect((await as(device, 'DELETE', `devicebound/${lock}`)).headers.get('iothub-errorcode')).toBe(
    'DeviceMessageLockLost',
  );
});

test('a device may give its id and key, and nobody else may speak for it', async () => {
  const [device, other] = [await hub.addDevice(), await hub.addDevice()];
  const statusWith = async (authorization) => (await as(device, 'POST', 'events', 1, { authorization })).status;
  const others = [
    '',
    other.credentials().password,
    `Basic ${btoa(`${other.id}:${other.key}`)}`,
    `Basic ${btoa(`${device.id}:${other.key}`)}`,
  ];
  expect(await Promise.all(others.map(statusWith))).toEqual([401, 401, 401, 401]);
  expect(await statusWith(`Basic ${btoa(`${device.id}:${device.key}`)}`)).toBe(204);
  expect([(await device.events()).length, (await device.disconnects()).length]).toEqual([1, 4]);
});

test.each([
  ['x'.repeat(262_145), {}, 413, /the limit is 262144/],
  ['x'.repeat(600_000), {}, 413, /over the limit/],
  [[{ body: 'MQ==' }, { body: 'not base64' }], BATCH, 400, /1: Expected a body in base64/],
  [[{ body: btoa('x'.repeat(150_000)) }, { body: btoa('x'.repeat(150_000)) }], BATCH, 413, /300000 bytes/],
])('the bad request %# stores nothing', async (body, headers, status, cause) => {
  const device = await hub.addDevice();
  const answer = await as(device, 'POST', 'events', body, headers);
  expect([answer.status, answer.json.Message, await device.events()]).toEqual([
    status,
    expect.stringMatching(cause),
    [],
  ]);
});

test('a request that offers HTTP/2 is still served', async () => {
  const headers = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': '' };
  const response = await new Promise((resolve, reject) =>
    http.get(`${hub.status.apiUrl}/ca.pem`, { headers }, resolve).on('error', reject),
  );
  expect(response.resume().statusCode).toBe(200);
});

test('a request counts as seen and not as a connection, and the device can connect after it', async () => {
  const [device, since] = [await hub.addDevice(), new Date().toISOString()];
  const seen = () => hub.get(`/devices?search=${device.id}&seenSince=${since}`);
  await as(device, 'POST', 'events', {}, { authorization: 'wrong' });
  expect(await seen()).toEqual([]);
  await as(device, 'POST', 'events', {});
  await eventually(async () => expect(await seen()).toHaveLength(1));
  const [identity] = await seen();
  expect(identity).toMatchObject({
    connectionState: 'Disconnected',
    connectionStateUpdatedTime: '0001-01-01T00:00:00Z',
  });
  expect(identity.lastActivityTime >= since).toBe(true);
  await device.connect();
  expect(await seen()).toMatchObject([{ connectionState: 'Connected' }]);
});
