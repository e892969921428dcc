// Values keep their meaning on the way from a device or a file to a row.
import { describe, expect, test } from 'vitest';
import { eventually, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const CSV = { 'content-type': 'text/csv' };

describe('a local time that occurs twice', () => {
  const berlin = { timeZone: 'Europe/Berlin' };
  // Any arrival is nearer to the second occurrence of the one, and to the first of the other.
  const EVENTS = [{ At: '2020-10-25T02:30:00' }, { At: '2099-10-25T02:30:00' }];
  const ROWS = [{ At: '2020-10-25T01:30:00Z' }, { At: '2099-10-25T00:30:00Z' }];
  const expectRows = (set) => eventually(async () => expect(await set.rows('$select=At&$orderby=At')).toEqual(ROWS));

  test("is settled by a device's arrival, through a feed and through a route", async () => {
    const device = await hub.connectedDevice();
    const feeds = [{ stream: 'telemetry', devices: [device.id], start: 'latest' }];
    const fed = await hub.define([typed('At DateTime')], { ...berlin, feeds });
    const routed = await hub.define([typed('At DateTime')], berlin);
    const condition = `$connectionDeviceId = '${device.id}'`;
    await hub.post('/api/routes', { name: unique('route'), condition, target: routed.name });
    for (const event of EVENTS) await device.send(event);
    await Promise.all([fed, routed].map(expectRows));
  });

  test('is settled in a job, and in the rows that it writes to a definition', async () => {
    const set = await hub.define([typed('At DateTime')], berlin);
    const [casting, copying] = [
      await hub.addJob('SELECT CAST(At AS datetime) AS At FROM feed', berlin),
      await hub.addJob(`SELECT At INTO ${set.name} FROM feed`),
    ];
    await Promise.all([casting.send(EVENTS), copying.send(EVENTS)]);
    expect((await casting.rows(2)).map(({ At }) => At.replace('.0000000', ''))).toEqual(ROWS.map(({ At }) => At));
    await expectRows(set);
  });

  test('is settled in a live post, and refused in a file or backfill', async () => {
    const set = await hub.define([typed('At DateTime')], berlin);
    const refusals = [await set.post(`At\n${EVENTS[0].At}`, '', CSV), await set.post(EVENTS[0], 'backfill=true')];
    for (const { json } of refusals) expect(json.errors[0].message).toMatch(/occurs twice in Europe\/Berlin/);
    await set.post(EVENTS);
    await expectRows(set);
  });
});

test('an event that does not fit CREATE TABLE is a dead letter, which a mended job takes', async () => {
  const query = (type) => `CREATE TABLE feed (kg ${type}) SELECT kg FROM feed`;
  const job = await hub.addJob(query('float'));
  await job.send([{ kg: 'heavy' }, { kg: '1.5' }]);
  expect(await job.rows(1)).toEqual([{ kg: 1.5 }]);
  expect(await hub.deadLetters(job.name)).toMatchObject([
    {
      body: { kg: 'heavy' },
      reason: 'In "feed": CREATE TABLE declares "kg" as float. Expected a number, not "heavy".',
    },
  ]);
  await job.change({ query: query('nvarchar(max)') });
  await hub.post('/api/dead-letters/replay', { consumerGroup: job.name });
  expect(await job.rows(2)).toEqual([{ kg: 1.5 }, { kg: 'heavy' }]);
});

test('a job and its preview read the same values from a CSV file', async () => {
  const query = `CREATE TABLE feed (heat float) CREATE TABLE limits (Model nvarchar(max))
    SELECT l.Id, l.Model, l.Most + l.Margin AS bound FROM feed f JOIN limits l ON f.heat > l.Most`;
  const text = 'Id;Model;Most;Margin\n007;1.10;9,500;1\n008;1.1;42,700;1';
  const feed = await hub.addStream();
  const inputs = { feed: { stream: feed }, limits: { file: { format: 'csv', text, decimal: 'comma' } } };
  const rows = [{ Id: '007', Model: '1.10', bound: 10.5 }];
  const job = await hub.addJob(query, { inputs });
  await hub.post(`/api/streams/${feed}/events`, { heat: 10 });
  expect(await job.rows(1)).toEqual(rows);

  const files = { feed: { format: 'csv', text: 'heat\n10\n#DIV/0!' } };
  expect(await hub.post('/api/jobs/preview', { query, inputs, files })).toMatchObject({
    outputs: { output: rows },
    failures: [{ offset: 3, reason: expect.stringMatching(/^CREATE TABLE declares "heat"/) }],
  });
});

test('an inferred definition gives a nameless member its column', async () => {
  const event = { '': { Total: 2173.5 }, 'Heat\n(°C)': 21 };
  const set = await hub.define((await hub.post('/api/definitions/infer', event)).properties);
  await set.post(JSON.stringify([event], null, 2), '', { 'content-type': 'application/x-ndjson' });
  expect(await set.rows('$select=Total,Heat___C_,_Extra')).toEqual([{ Total: 2173.5, Heat___C_: 21, _Extra: null }]);
});
