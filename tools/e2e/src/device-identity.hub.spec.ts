// Which device an event came from, and when, as it passes through routes, jobs and data sets.
import { expect, test } from 'vitest';
import { eventually, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const READ = 'SELECT n, IoTHub.ConnectionDeviceId AS id, IoTHub.MessageId AS mid, IoTHub.EnqueuedTime AS at FROM feed';
const NOBODY = { id: null, mid: null, at: null };
const reading = ({ output }, query) => hub.addJob(query, { inputs: { feed: { stream: output } } });
const routeFrom = ({ id }, target, more) =>
  hub.post('/api/routes', { name: unique('route'), condition: `$connectionDeviceId = '${id}'`, target, ...more });

test.each(['IoTHub', 'iothub'])('a posted body with %s switches no device', async (name) => {
  const device = await hub.addDevice();
  const job = await hub.addJob(
    `SELECT IoTHub.ConnectionDeviceId AS deviceId, 'ON' AS body INTO commands FROM feed
     GROUP BY IoTHub.ConnectionDeviceId, SlidingWindow(second, 10) HAVING AVG(Data) > 24`,
  );
  await job.send({ Data: 99, [name]: { ConnectionDeviceId: device.id } });
  await eventually(async () => expect(await hub.deadLetters(job.name)).not.toEqual([]));
  expect(await device.commands()).toEqual([]);
});

test("a body's member that is named like a path into IoTHub is not that path", async () => {
  const device = await hub.connectedDevice();
  const job = await hub.addJob("SELECT n, GetRecordPropertyValue(feed, 'IoTHub.ConnectionDeviceId') AS id FROM feed");
  await job.send({ n: 1, 'IoTHub.ConnectionDeviceId': 'press-1' });
  await job.rows(1);
  await routeFrom(device, job.feed);
  await device.send({ n: 2, 'IoTHub.ConnectionDeviceId': 'press-1' });
  expect(await job.rows(2)).toEqual([
    { n: 1, id: null },
    { n: 2, id: device.id },
  ]);
});

test.each([
  'SELECT * FROM feed',
  'SELECT n, IoTHub FROM feed',
  'SELECT n, inner1.IoTHub AS IoTHub FROM feed',
  'SELECT n, inner1.* FROM feed',
  "SELECT n, GetRecordPropertyValue(feed, 'IoTHub') AS IoTHub FROM feed",
])('`%s` makes no device of a body', async (query) => {
  const first = await hub.addJob(query);
  const second = await reading(first, READ);
  const IoTHub = { ConnectionDeviceId: 'press-1', MessageId: 'm', EnqueuedTime: '2026-01-01T00:00:00Z' };
  await first.send({ n: 1, IoTHub, inner1: { IoTHub } });
  expect(await second.rows(1)).toEqual([{ n: 1, ...NOBODY }]);
});

test.each([
  'SELECT * FROM feed',
  'WITH step AS (SELECT IoTHub AS sender, n FROM feed) SELECT n, sender AS iothub FROM step',
  'SELECT top1.n, top1.IoTHub FROM (SELECT TopOne() OVER (ORDER BY n) AS top1 FROM feed GROUP BY TumblingWindow(second, 1)) w',
])('the device survives a chain of jobs that begins with `%s`', async (query) => {
  const [device, first] = [await hub.connectedDevice(), await hub.addJob(query)];
  const last = await reading(await reading(first, 'SELECT n, IoTHub FROM feed'), READ);
  await routeFrom(device, first.feed);
  await device.send({ n: 1, IoTHub: { ConnectionDeviceId: 'other' } }, '$.mid=m1');
  const [[row], [original]] = [await last.rows(1), await device.events()];
  expect({ ...row, at: new Date(row.at) }).toEqual({
    n: 1,
    id: device.id,
    mid: 'm1',
    at: new Date(original.enqueuedTime),
  });
});

test('and a restart of a job that holds it in its state', async () => {
  const device = await hub.connectedDevice();
  const first = await hub.addJob('SELECT n, LAG(IoTHub) OVER (LIMIT DURATION(hour, 1)) AS IoTHub FROM feed');
  const last = await reading(first, READ);
  await routeFrom(device, first.feed);
  await device.send({ n: 1 });
  await first.rows(1);
  for (const step of ['stop', 'start']) await hub.post(`${first.route}/${step}`, {});
  await first.send({ n: 2 });
  expect(await last.rows(2)).toMatchObject([
    { n: 1, id: null },
    { n: 2, id: device.id },
  ]);
});

test("a route's rows have their device and their arrival, also when they are replayed", async () => {
  const [device, set] = [await hub.connectedDevice(), await hub.define([typed('n Integer')])];
  await device.sendAll([{ n: 1 }, { n: 2.5 }]);
  await routeFrom(device, set.name, { start: 'earliest' });
  await eventually(async () => expect(await set.deadLetters()).toHaveLength(1));
  const [letter] = await set.deadLetters();
  await set.change({ properties: [typed('n Decimal')] });
  await hub.post(`/api/dead-letters/${letter.id}/replay`);
  const expected = (await device.events()).map(({ enqueuedTime }) => [device.id, new Date(enqueuedTime)]);
  await eventually(async () => {
    const rows = await set.rows('$select=_DeviceId,_EnqueuedTime&$orderby=n');
    expect(rows.map((row) => [row._DeviceId, new Date(row._EnqueuedTime)])).toEqual(expected);
  });
});
