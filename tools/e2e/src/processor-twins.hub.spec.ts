import { expect, onTestFinished, test } from 'vitest';
import { EventProcessorHost } from '#clients/sdk';
import { eventually, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { addPolicy } from './amqp-clients.js';

const hub = useSharedHub();
const desiredOf = async ({ id }) => (await hub.get(`/twins/${id}`)).properties.desired;
const desires = (device, members) => eventually(async () => expect(await desiredOf(device)).toMatchObject(members));

/** Adds each event's number to a desired property, unless the event brings a patch. */
const ADDER = `async function processEvents(context, events) {
  await Promise.all(events.map((event) => context.twin(event.json().id)));
  for (const event of events) {
    const { id, add, patch } = event.json();
    const twin = await context.twin(id);
    context.patchDesired(id, patch ?? { sum: (twin.properties.desired.sum ?? 0) + add, hall: twin.tags.hall });
  }
}`;

const HOSTS = {
  'a worker': (stream, source) => hub.addProcessor(`export default ${source}`, { stream, start: 'earliest' }),
  async 'the SDK'(stream, source) {
    const { name: consumerGroup } = await hub.post('/api/consumer-groups', { name: unique('group'), stream });
    const { name, primaryKey } = await addPolicy(hub, 'ServiceConnect');
    const connectionString = `HostName=localhost;SharedAccessKeyName=${name};SharedAccessKey=${primaryKey}`;
    const host = new EventProcessorHost({ connectionString, url: hub.status.apiUrl, consumerGroup });
    onTestFinished(() => host.close().then(() => hub.call('DELETE', `/api/consumer-groups/${consumerGroup}`)));
    await host.register((0, eval)(`(${source})`));
    return consumerGroup;
  },
};

test.each(Object.keys(HOSTS))('in %s, patches count once, skip history, and never fail a checkpoint', async (host) => {
  const [device, stream] = [await hub.connectedDevice(), await hub.addStream({ partitions: 1 })];
  const { id } = device;
  const post = (events) => hub.post(`/api/streams/${stream}/events`, events);
  await hub.call('PATCH', `/twins/${id}`, { tags: { hall: 'A' } });
  await device.client.subscribeAsync('$iothub/twin/PATCH/properties/desired/#');
  await post([{ id, add: 1000 }]);
  const group = await HOSTS[host](stream, `{ processEvents: ${ADDER} }`);

  const large = Object.fromEntries(range(9).map((index) => [`k${index}`, 'x'.repeat(4000)]));
  await post([
    { id: 'nobody', patch: {} },
    { id: 'no\0body', patch: {} },
    { id, patch: { 'bad name': 1 } },
    { id, patch: { ['k'.repeat(140_000)]: null } },
    { id, patch: large },
    ...range(300).map(() => ({ id, add: 1 })),
  ]);
  await desires(device, { sum: 300, hall: 'A', $version: 301 });
  await eventually(() => expect(JSON.parse(device.received.at(-1))).toEqual({ sum: 300, hall: 'A', $version: 301 }));
  expect(await hub.group(group)).toMatchObject({
    deadLetters: 0,
    withheldPatches: 1,
    refusedPatches: { count: 5, latestReason: expect.stringMatching(`${id}.*the limit is 32768`) },
  });
});

const DELAYER = `{
  processEvents({ timers }, events) {
    for (const event of events) {
      const { id, key, seconds } = event.json();
      if (seconds) timers.set(id + ' ' + key, seconds);
      else timers.cancel(id + ' ' + key);
    }
  },
  processTimer: ({ sendCommand }, { key }) => sendCommand(...key.split(' ')),
}`;

test.each(Object.keys(HOSTS))("in %s, timers fire with no further event, and history's are muted", async (host) => {
  const [device, stream] = [await hub.addDevice(), await hub.addStream({ partitions: 1 })];
  const post = (...timers) =>
    hub.post(
      `/api/streams/${stream}/events`,
      timers.map(([key, seconds]) => ({ id: device.id, key, seconds })),
    );
  await post(['history', 1]);
  const group = await HOSTS[host](stream, DELAYER);
  await post(['replaced', 1], ['cancelled', 1], ['first', 1.5], ['replaced', 2], ['cancelled', 0]);
  await eventually(async () => expect(await device.commandBodies()).toEqual(['first', 'replaced']));
  expect(await hub.group(group)).toMatchObject({ deadLetters: 0, withheldCommands: 1 });
});

test('a timer that is running stays live through a move to the latest event', async () => {
  const [device, stream] = [await hub.addDevice(), await hub.addStream({ partitions: 1 })];
  const group = await hub.addProcessor(`export default ${DELAYER}`, { stream });
  await hub.post(`/api/streams/${stream}/events`, { id: device.id, key: 'kept', seconds: 3 });
  await hub.caughtUp(group);
  await hub.call('PATCH', `/api/processors/${group}`, { paused: true });
  await hub.post(`/api/streams/${stream}/events`, { id: device.id, key: 'skipped', seconds: 1 });
  expect(await hub.cli('group', 'move', group, 'latest')).toMatchObject({ code: 0 });
  await hub.call('PATCH', `/api/processors/${group}`, { paused: false });
  await eventually(async () => expect(await device.commandBodies()).toEqual(['kept']));
});

test('two processors that each patch the device that the other commands do not deadlock', async () => {
  const [devices, stream] = [[await hub.addDevice(), await hub.addDevice()], await hub.addStream({ partitions: 1 })];
  const source = (patched, commanded) => `export default { processEvents(context, events) {
    context.patchDesired('${patched.id}', events.at(-1).json());
    context.sendCommand('${commanded.id}', 'x', { key: 'k' });
  } }`;
  const groups = [
    await hub.addProcessor(source(devices[0], devices[1]), { stream }),
    await hub.addProcessor(source(devices[1], devices[0]), { stream }),
  ];
  for (const round of range(20)) {
    await hub.post(`/api/streams/${stream}/events`, { round });
    for (const device of devices) await desires(device, { round });
  }
  for (const group of groups) expect(hub.output).not.toMatch(new RegExp(`${group}.*deadlock`));
});
