import { once } from 'node:events';
import { expect, test } from 'vitest';
import { eventually, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const reaches = (device, states) => eventually(async () => expect(await device.commandStates()).toEqual(states));

/** mqtt.js acknowledges a message once this hook calls back. */
function withholdAcknowledgements({ client }) {
  const held = [];
  client.handleMessage = (_, done) => held.push(done);
  return held;
}

test('commands wait for an offline device, keep their order, and a repeated id is one', async () => {
  const device = await hub.addDevice();
  for (const id of [...range(20), 0]) await device.command({ body: `do ${id}`, messageId: `m${id}` });
  await (await device.connect()).listen();
  await reaches(device, Array(20).fill('completed'));
  expect(device.received).toEqual(range(20).map((id) => `do ${id}`));
});

test('a command reaches the device through whichever replica holds it, with its properties', async () => {
  for (const qos of [1, 1, 0, 0]) {
    const device = await (await hub.connectedDevice()).listen(qos);
    const message = once(device.client, 'message');
    await device.command({ body: { speed: 3 }, messageId: 'a/b', properties: { 'k&': 'v#' } });
    const [topic, body] = await message;
    expect([String(body), topic]).toEqual([
      '{"speed":3}',
      expect.stringMatching(/devicebound\/%24\.mid=a%2Fb&.*&k%26=v%23$/),
    ]);
    await reaches(device, [qos === 1 ? 'completed' : 'unconfirmed']);
  }
});

test('the next waits for the PUBACK of the one in flight', async () => {
  const device = await (await hub.connectedDevice()).listen();
  const held = withholdAcknowledgements(device);
  for (const body of ['a', 'b']) await device.command({ body });
  await eventually(() => expect(held).toHaveLength(1));
  expect(await device.commandStates()).toEqual(['sent', 'queued']);
  device.client.handleMessage = (_, done) => done();
  held[0]();
  await reaches(device, ['completed', 'completed']);
});

test('an unanswered command goes again after the lock, until its deliveries are spent', async () => {
  const device = await (await hub.connectedDevice()).listen();
  withholdAcknowledgements(device);
  await device.command({ body: 'a' });
  await eventually(async () => expect(await device.commands()).toMatchObject([{ state: 'rejected', deliveries: 3 }]));
});

test('a command expires by its time to live, and is then never sent', async () => {
  const device = await hub.addDevice();
  await device.command({ body: 'stale', ttlSeconds: 0.2 });
  await device.command({ body: 'fresh' });
  await reaches(device, ['expired', 'queued']);
  await (await device.connect()).listen();
  await eventually(() => expect(device.received).toEqual(['fresh']));
});

test('a lasting subscription outlives its connection, and a clean session ends it', async () => {
  const device = await hub.addDevice();
  await (await (await device.connect({ clean: false })).listen()).client.endAsync();
  await device.command({ body: 'a' });
  await device.connect({ clean: false });
  await reaches(device, ['completed']);
  expect(device.client.connackPacket.sessionPresent).toBe(true);

  await device.connect({ clean: true });
  await device.connect({ clean: false });
  expect(device.client.connackPacket.sessionPresent).toBe(false);
  expect((await hub.get(`/api/devices/${device.id}/connection`)).subscriptions).toEqual({});
});

test('limits are refusals that name themselves, and a purge empties the queue', async () => {
  const device = await hub.addDevice();
  const send = async (id, body) => {
    const { status, json } = await hub.request('POST', `/api/devices/${id}/commands`, { body });
    return `${status} ${json.detail}`;
  };
  expect(await send(device.id, 'x'.repeat(65_537))).toMatch(/^413 .*limit is 65536/);
  expect(await send(unique('nobody'), 'x')).toMatch(/^404 There is no device/);
  const answers = await Promise.all(range(55).map(() => send(device.id, 'x')));
  expect(answers.filter((answer) => /^429 .*50 commands pending/.test(answer))).toHaveLength(5);
  expect((await hub.cli('command', 'purge', device.id)).stdout).toBe('Purged 50 commands.\n');
  expect(await device.commandStates()).toEqual(Array(50).fill('purged'));
});
