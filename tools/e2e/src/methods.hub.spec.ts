import { expect, test } from 'vitest';
import { eventually, querySql, range } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { keyed, openDevice, serviceClient } from './azure-clients.js';

const hub = useSharedHub();
const invoke = ({ id }, call, headers) => hub.request('POST', `/twins/${id}/methods`, call, headers);
const failureOf = ({ status, json }) => ({ status, ...JSON.parse(json.Message) });
const isWaiting = ({ id }) =>
  eventually(async () =>
    expect(await querySql(hub.status.databaseUrl, `SELECT FROM method_calls WHERE device_id = '${id}'`)).toHaveLength(
      1,
    ),
  );

/** Answers each call with what `reply` gives, if anything. */
async function serve(device, reply = (body) => body) {
  device.client.on('message', (topic, body) => {
    const answer = reply(body);
    if (answer !== undefined) device.client.publish(`$iothub/methods/res/200/?${topic.split('?')[1]}`, answer);
  });
  await device.client.subscribeAsync('$iothub/methods/POST/#');
  return device;
}

test("Azure's SDKs call and answer, over WebSocket too, whatever the device's status", async () => {
  const device = await hub.addDevice();
  const client = await openDevice(hub, keyed(device), { transport: 'MqttWs' });
  client.onDeviceMethod('reboot', (request, response) => response.send(503, { got: request.payload }));
  const { result } = await serviceClient(hub, 'Client').invokeDeviceMethod(device.id, { methodName: 'reboot' });
  expect(result).toEqual({ status: 503, payload: { got: null } });
});

test('each of many calls through any replica runs once, and gets its own answer', async () => {
  const devices = await Promise.all(range(4).map(async () => serve(await hub.connectedDevice())));
  const answers = await Promise.all(
    range(60).map((payload) => invoke(devices[payload % 4], { methodName: 'echo', payload })),
  );
  expect(answers.map(({ json }) => json.payload)).toEqual(range(60));
  expect(devices.map(({ received }) => received.length)).toEqual([15, 15, 15, 15]);
});

test('repeats under one key run once and get its answer, also after the device has gone', async () => {
  const device = await hub.addDevice();
  const call = (key) => invoke(device, { methodName: 'reboot', payload: 1 }, { 'idempotency-key': key });
  expect((await call('a')).status).toBe(404);
  await serve(await device.connect());
  const answers = await Promise.all(['a', 'a', 'a', 'b'].map(call));
  expect(device.received).toHaveLength(2);
  await device.client.endAsync();
  await eventually(async () => expect((await hub.get(`/devices/${device.id}`)).connectionState).toBe('Disconnected'));
  for (const { json } of [...answers, await call('a')]) expect(json).toEqual({ status: 200, payload: 1 });
});

test('long numbers keep every digit', async () => {
  const { text } = await invoke(
    await serve(await hub.connectedDevice()),
    '{"methodName":"echo","payload":[9007199254740993]}',
  );
  expect(text).toBe('{"status":200,"payload":[9007199254740993]}');
});

test('unknown, offline and deaf devices are told apart, and a refused call never goes out later', async () => {
  const device = await hub.addDevice();
  const refused = async (target, errorCode, words) =>
    expect(failureOf(await invoke(target, { methodName: 'go', payload: 'refused' }))).toMatchObject({
      status: 404,
      errorCode,
      message: expect.stringContaining(words),
    });
  await refused({ id: 'nobody' }, 404001, 'There is no device');
  await refused(device, 404103, 'is offline');
  await refused(await device.connect(), 404103, 'has not subscribed');
  await invoke(await serve(device), { methodName: 'go', payload: 'taken' });
  expect(device.received).toEqual(['"taken"']);
});

test('a call waits for a device that connects in time', async () => {
  const device = await hub.addDevice();
  const call = invoke(device, { methodName: 'go', payload: 1, connectTimeoutInSeconds: 60 });
  await isWaiting(device);
  await serve(await device.connect());
  expect((await call).json).toEqual({ status: 200, payload: 1 });
});

test('a call that the device got is not sent again on its next connection, and no other device can answer it', async () => {
  const [device, other] = [await hub.connectedDevice(), await hub.connectedDevice()];
  const topic = new Promise((resolve) => device.client.once('message', resolve));
  const call = invoke(await serve(device, () => undefined), { methodName: 'go', responseTimeoutInSeconds: 5 });
  await other.client.publishAsync(`$iothub/methods/res/200/?${(await topic).split('?')[1]}`, '1', { qos: 1 });
  await serve(await device.connect());
  expect(failureOf(await call)).toMatchObject({
    status: 504,
    errorCode: 504101,
    message: expect.stringContaining('may have run'),
  });
  expect(device.received).toEqual(['null']);
});

test.each([
  [{ methodName: 'a/b' }, '1', 400, /methodName/],
  [{ methodName: 'go', responseTimeoutInSeconds: 301 }, '1', 400, /responseTimeoutInSeconds/],
  [{ methodName: 'go', payload: 'x'.repeat(131_072) }, '1', 413, /131072 bytes/],
  [{ methodName: 'go' }, 'done', 502, /ran the method.*not JSON/],
  [{ methodName: 'go' }, '1'.repeat(131_073), 502, /ran the method.*more than 131072/],
])('the bad call or answer %# names its cause', async (call, answer, status, cause) => {
  const reply = await invoke(await serve(await hub.connectedDevice(), () => answer), call);
  expect([reply.status, reply.json.Message]).toEqual([status, expect.stringMatching(cause)]);
});
