import { expect, test } from 'vitest';
import { eventually, range } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const opTypes = async (device) => (await device.hubEvents()).map(({ properties }) => properties.opType);

test("a device's life is told in order, under IoT Hub's names", async () => {
  const device = await (await hub.connectedDevice()).listen();
  await hub.call('PATCH', `/twins/${device.id}`, { tags: { a: 1 }, properties: { desired: { b: null } } });
  await device.command({ body: 'ON', messageId: 'm1' });
  await eventually(async () => expect(await device.commandStates()).toEqual(['completed']));
  await hub.call('PUT', `/devices/${device.id}/modules/m`, {});
  await hub.call('DELETE', `/devices/${device.id}`);
  await eventually(async () =>
    expect(await opTypes(device)).toEqual([
      'createDeviceIdentity',
      'deviceConnected',
      'updateTwin',
      'commandCompleted',
      'createModuleIdentity',
      'deviceDisconnected',
      'deleteModuleIdentity',
      'deleteDeviceIdentity',
    ]),
  );
  const events = await device.hubEvents();
  expect(events.slice(0, 4)).toMatchObject([
    {
      body: { deviceId: device.id, version: 1 },
      systemProperties: { 'iothub-message-source': 'deviceLifecycleEvents' },
    },
    {
      body: { sequenceNumber: expect.stringMatching(/^[\dA-F]{64}$/) },
      systemProperties: { 'iothub-message-schema': 'deviceConnectionStateNotification' },
    },
    {
      body: { version: 2, tags: { a: 1 }, properties: { desired: { b: null, $version: 2 } } },
      properties: { hubName: 'localhost', deviceId: device.id },
    },
    { body: { messageId: 'm1', state: 'completed' } },
  ]);
  expect(JSON.stringify(events)).not.toContain(device.key);
});

test('through racing connections on two gateways, connects and disconnects alternate and end as the truth', async () => {
  const device = await hub.addDevice();
  // One that a later dial has overtaken is refused, and never counts as connected.
  const dials = await Promise.allSettled(range(12).map(() => device.connect()));
  const admitted = dials.filter(({ reason }) => reason?.code !== 3).length;
  await (await device.connect()).send(1);
  await eventually(async () => expect((await device.disconnects()).length).toBe(admitted));
  await eventually(async () =>
    expect((await opTypes(device)).slice(1)).toEqual(
      range(2 * admitted + 1).map((n) => (n % 2 ? 'deviceDisconnected' : 'deviceConnected')),
    ),
  );
  const numbers = (await device.hubEvents()).slice(1).map(({ body }) => body.sequenceNumber);
  expect(numbers).toEqual([...new Set(numbers)].sort());
  expect((await hub.get(`/devices/${device.id}`)).connectionState).toBe('Connected');
});

test('processors and jobs read them, and nobody else writes there', async () => {
  const greeter = `export default { processEvents(context, events) {
    for (const { deviceId, properties } of events) if (properties.opType === 'deviceConnected') context.sendCommand(deviceId, 'HELLO');
  } };`;
  await hub.addProcessor(greeter, { stream: 'hub-events' });
  const job = await hub.addJob(
    `SELECT IoTHub.ConnectionDeviceId AS device, state FROM [hub-events] WHERE state IS NOT NULL`,
    { start: 'latest' },
  );
  const device = await (await hub.connectedDevice()).listen();
  await eventually(async () =>
    expect(await hub.bodies(job.output)).toContainEqual({ device: device.id, state: 'completed' }),
  );
  expect(device.received).toEqual(['HELLO']);
  expect((await hub.request('POST', '/api/streams/hub-events/events', {})).json.detail).toBe(
    'Only the hub writes to hub-events.',
  );
});
