import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually, querySql, typed } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const sql = (statement) => querySql(hub.status.databaseUrl, statement);
const alarmsOf = (feed, limits) =>
  `SELECT f.heat, l.most FROM ${feed} f JOIN ${limits.name} l ON f.room = l.room WHERE f.heat > l.most`;

async function setUp(more = {}) {
  const limits = await hub.define([typed('room String indexed'), typed('most Integer')], more);
  const feed = await hub.addStream({ partitions: 1 });
  const [{ id }] = await sql(`SELECT id FROM definitions WHERE name = '${limits.name}'`);
  const setLimit = async (most, room = 'hall') => (await limits.post({ room, most }), limits.caughtUp());
  const send = (...heats) =>
    hub.post(
      `/api/streams/${feed}/events`,
      heats.map((heat) => ({ room: 'hall', heat })),
    );
  await setLimit(20);
  return { limits, feed, id, table: `data_set_rows.d${id}`, setLimit, send };
}

const rowsOf = async (job) => (await hub.caughtUp(job.name), job.rows(1));
const stop = (job) => hub.post(`${job.route}/stop`, {});
const start = (job) => hub.post(`${job.route}/start`, {});
const alarm = (heat, most) => ({ heat, most });

describe('a data set as reference data', () => {
  test('gives the same alarms live, after a stop, from history and in a preview', async () => {
    const { limits, feed, setLimit, send } = await setUp();
    const query = alarmsOf(feed, limits);
    const [live, stopped] = [await hub.addJob(query), await hub.addJob(query)];
    await stop(stopped);
    await send(15, 25, 35, 45);
    await setLimit(40);
    await send(35, 46);
    await start(stopped);
    const later = await hub.addJob(query);

    const alarms = [alarm(25, 20), alarm(35, 20), alarm(45, 20), alarm(46, 40)];
    for (const job of [live, stopped, later]) {
      await job.rows(alarms.length);
      expect(await rowsOf(job)).toEqual(alarms);
    }
    expect((await hub.post('/api/jobs/preview', { query })).outputs.output).toEqual(alarms);
  });

  test('has each row until it expires, and new columns from their change on', async () => {
    const { limits, feed, id, table, setLimit, send } = await setUp({ dataSet: { retentionDays: 1 } });
    const job = await hub.addJob(`SELECT f.heat, l.* FROM ${feed} f LEFT JOIN ${limits.name} l ON f.room = l.room`);
    await stop(job);
    await send(1);
    const properties = [...limits.view.properties, typed('unit String')];
    expect((await limits.change({ properties })).status).toBe(200);
    await send(2);
    await sql(`UPDATE ${table} SET _enqueued_time = now() - interval '2 days';
               UPDATE data_set_partitions SET first_arrival_ms = 0 WHERE definition_id = ${id}`);
    await eventually(async () => expect(await limits.read()).toEqual([]));
    await send(3);
    await setLimit(30);
    await send(4);
    await start(job);
    const seen = (await job.rows(4)).map((row) => [row.heat, row.most, 'unit' in row]);
    expect(seen).toEqual([
      [1, 20, false],
      [2, 20, true],
      [3, undefined, false],
      [4, 30, true],
    ]);
  });

  test("is as of a window's last event, though the job stood still while the window was open", async () => {
    const { limits, feed, setLimit, send } = await setUp();
    const job = await hub.addJob(
      `WITH peaks AS (SELECT room, MAX(heat) AS heat FROM ${feed} GROUP BY room, SessionWindow(second, 4, 60))
       ${alarmsOf('peaks', limits)}`,
    );
    await send(25);
    await hub.caughtUp(job.name);
    await stop(job);
    await setLimit(40);
    await start(job);
    expect(await job.rows(1)).toEqual([alarm(25, 20)]);
  });

  test('is as of its arrival for a dead letter that is replayed', async () => {
    const { limits, feed, setLimit, send } = await setUp();
    const query = (cast) =>
      `SELECT ${cast}(f.heat AS float) AS heat, l.most FROM ${feed} f JOIN ${limits.name} l ON f.room = l.room`;
    const job = await hub.addJob(query('CAST'));
    await send('warm');
    await setLimit(40);
    await hub.caughtUp(job.name);
    await job.change({ query: query('TRY_CAST') });
    await send(1);
    await job.rows(1);
    await hub.post('/api/dead-letters/replay', { consumerGroup: job.name });
    expect(await job.rows(2)).toEqual([alarm(1, 40), alarm(null, 20)]);
  });

  test('keeps its oldest rows for the time before its versions, and has none once no job joins it', async () => {
    const { limits, feed, id, table, setLimit, send } = await setUp();
    const count = async (from) => (await sql(`SELECT count(*)::int FROM ${from}`))[0].count;
    const versions = () => count(`row_versions WHERE definition_id = ${id}`);
    const triggers = () => count(`pg_trigger WHERE tgrelid = '${table}'::regclass`);
    await send(45);
    await setLimit(30);
    await hub.post('/api/jobs/preview', { query: alarmsOf(feed, limits) });
    expect([await versions(), await triggers()]).toEqual([0, 0]);

    const first = await hub.addJob(alarmsOf(feed, limits));
    expect(await rowsOf(first)).toEqual([alarm(45, 30)]);
    await setLimit(40);
    const month = 31 * 86_400_000;
    await sql(`UPDATE row_versions SET from_ms = from_ms - ${month}, until_ms = until_ms - ${month} WHERE definition_id = ${id};
               UPDATE versioned_data_sets SET since_ms = since_ms - ${month} WHERE definition_id = ${id}`);
    await eventually(async () => expect(await versions()).toBe(1));
    const second = await hub.addJob(alarmsOf(feed, limits));
    expect(await rowsOf(second)).toEqual([alarm(45, 40)]);

    for (const job of [first, second]) await hub.request('DELETE', job.route);
    await eventually(async () => expect([await versions(), await triggers()]).toEqual([0, 0]));
  });

  test('makes a job wait while it is missing', async () => {
    const { limits, feed, setLimit, send } = await setUp();
    const job = await hub.addJob(alarmsOf(feed, limits));
    await send(25);
    await job.rows(1);
    expect((await limits.change({ dataSet: undefined }, 'allowLoss=true')).status).toBe(200);
    await send(10);
    await eventually(async () => expect(JSON.stringify(await job.status())).toContain('has no data set'));
    expect((await limits.change({ dataSet: {} })).status).toBe(200);
    await setLimit(40);
    await send(45);
    expect(await job.rows(2)).toEqual([alarm(25, 20), alarm(45, 40)]);
  });
});

test('a live job waits for a change that was made before its event and is not committed yet', async () => {
  const { limits, feed, id, table, send } = await setUp();
  const job = await hub.addJob(alarmsOf(feed, limits));
  await send(25);
  await job.rows(1);
  const writer = new pg.Client(hub.status.databaseUrl);
  await writer.connect();
  onTestFinished(() => writer.end());
  await writer.query(`BEGIN; UPDATE ${table} SET c1 = 40`);
  await send(35, 45);
  const waiting = `SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = ${id} AND mode = 'ShareLock' AND NOT granted`;
  await eventually(async () => expect(await sql(waiting)).not.toEqual([]));
  await writer.query('COMMIT');
  expect(await job.rows(2)).toEqual([alarm(25, 20), alarm(45, 40)]);
});
