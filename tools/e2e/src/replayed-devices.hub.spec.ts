// What Azure's device SDKs for C and C# send, and the checks that they make of the answers, as their sources have it.
import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { eventually } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const ROUND_TRIP_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z$/;
const TWIN_AND_METHODS = ['$iothub/methods/POST/#', '$iothub/twin/res/#', '$iothub/twin/PATCH/properties/desired/#'];

function tokenFor(resource, key) {
  const expiry = Math.floor(Date.now() / 1000) + 3600;
  const signature = createHmac('sha256', Buffer.from(key, 'base64')).update(`${resource}\n${expiry}`).digest('base64');
  return `SharedAccessSignature sr=${resource}&sig=${encodeURIComponent(signature)}&se=${expiry}`;
}

const own = (id) => `devices/${id}/messages/devicebound/#`;
const SDKS = {
  'Embedded C': { agent: 'c%2F1.5.0(ard;esp32)', slash: '%2F', filter: () => 'devices/+/messages/devicebound/#' },
  C: { agent: 'iothubclient%2f1.14.0%20(native%3b%20Linux%3b%20x86_64)', slash: '/', filter: own },
  'C#': { agent: '.NET%2F1.42.3%20%28.NET%208.0%29', slash: '%2F', filter: own },
};

/** Gives the topics of all that it is sent. */
async function boot(device, { agent, slash, filter }) {
  const { client } = await device.connect({
    username: `localhost/${device.id}/?api-version=2020-09-30&DeviceClientType=${agent}`,
    password: tokenFor(['localhost', 'devices', device.id].join(slash), device.key),
    clean: false,
  });
  const topics = [];
  client.on('message', (topic) => topics.push(topic));
  for (const wanted of [filter(device.id), ...TWIN_AND_METHODS]) await client.subscribeAsync(wanted, { qos: 1 });
  return (prefix) => eventually(() => topics.find((topic) => topic.startsWith(prefix)).slice(prefix.length), 10);
}

test.each(Object.keys(SDKS))('the SDK for %s gets its own commands, its twin and its methods', async (name) => {
  const [device, neighbour] = [await hub.addDevice(), await hub.addDevice()];
  await neighbour.command({ body: 'THEIRS' });
  const sentUnder = await boot(device, SDKS[name]);
  await device.command({ body: 'MINE', messageId: "it's", properties: { '$.ctime': '2030-01-31T08:00:00.5Z' } });
  const bag = await sentUnder(`devices/${device.id}/messages/devicebound/`);
  expect(bag).toMatch(/^%24\.mid=it%27s&/);
  expect(Object.fromEntries(new URLSearchParams(bag))).toMatchObject({
    '$.exp': expect.stringMatching(ROUND_TRIP_TIME),
    '$.ctime': '2030-01-31T08:00:00.5000000Z',
  });
  await eventually(async () => expect(await device.commandStates()).toEqual(['completed']));
  expect([device.received, await neighbour.commandStates()]).toEqual([['MINE'], ['queued']]);

  device.client.publish('$iothub/twin/GET/?$rid=2', '');
  expect(await sentUnder('$iothub/twin/res/200/')).toBe('?$rid=2');
  device.client.publish('$iothub/twin/PATCH/properties/reported/?$rid=3', '{"a":1}');
  expect(await sentUnder('$iothub/twin/res/204/')).toBe('?$rid=3&$version=2');
  await hub.call('PATCH', `/twins/${device.id}`, { properties: { desired: { b: 2 } } });
  expect(await sentUnder('$iothub/twin/PATCH/properties/desired/')).toBe('?$version=2');
  const answer = hub.post(`/twins/${device.id}/methods`, { methodName: 'reboot' });
  device.client.publish(`$iothub/methods/res/200/${await sentUnder('$iothub/methods/POST/reboot/')}`, '{}');
  expect(await answer).toEqual({ status: 200, payload: {} });
});

test('the SDK for C# sends an event and takes a command over HTTPS', async () => {
  const device = await hub.addDevice();
  const call = (method, path, headers, body) =>
    hub.request(method, `/devices/${device.id}/messages/${path}?api-version=2020-09-30`, body, {
      authorization: device.credentials().password,
      ...headers,
    });
  const created = '2030-01-31T08:00:00.1234567Z';
  await call('POST', 'events', { 'iothub-creationtimeutc': created, 'iothub-messageschema': 'v1' }, '{}');
  expect(await device.events()).toMatchObject([
    { systemProperties: { 'iothub-creation-time-utc': created, 'iothub-message-schema': 'v1' } },
  ]);

  await device.command({ body: 'ON' });
  const { headers } = await call('GET', 'deviceBound');
  expect(Object.fromEntries(headers)).toMatchObject({
    'iothub-sequencenumber': expect.stringMatching(/^\d+$/),
    'iothub-deliverycount': '0',
  });
  const etag = headers.get('etag');
  expect((await call('DELETE', `deviceBound/${JSON.parse(etag)}`, { 'if-match': etag })).status).toBe(204);
});
