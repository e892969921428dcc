import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { ExactNumber } from '#core/base';
import { eventually, querySql, range, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const ID = typed('Id Integer indexed');
const SECOND = 1 / 86_400;
const streamed = ({ name }) => hub.get(`/api/streams/${name}/events?limit=100000`);

test('labels and folders filter the list', async () => {
  const [folder, owner] = [unique('Plant'), unique('team')];
  const a = await hub.define([ID], { folder: `\\${folder}\\Line 1`, type: 'Data Platform', ownerType: 'Role', owner });
  const b = await hub.define([ID], { folder: `${folder}2`, scope: 'General', owner });
  const names = async (query) => (await hub.get(`/api/definitions?${query}`)).map(({ name }) => name).sort();
  expect(await names(`owner=${owner}`)).toEqual([a.name, b.name].sort());
  expect(await names(`folder=${folder}`)).toEqual([a.name]);
  expect(await names(`owner=${owner}&type=data platform&ownerType=Role`)).toEqual([a.name]);
  expect(await names(`owner=${owner}&scope=General`)).toEqual([b.name]);
});

test('what the hub answers makes the same definition again, and a new one has none of the old events', async () => {
  const big = new ExactNumber('9007199254740993');
  const first = await hub.define([ID, typed('Big Long', { defaultValue: big })], { name: unique('Flöße 温度') });
  await first.post({ Id: 1 });
  expect(await first.rows()).toEqual([{ Id: 1, Big: big }]);
  const exported = (await hub.request('GET', first.route)).text;
  expect((await hub.request('POST', '/api/definitions', exported)).status).toBe(409);
  await hub.call('DELETE', first.route);
  expect(
    await querySql(hub.status.databaseUrl, `SELECT to_regclass('${first.view.status.dataSet.view}') AS view`),
  ).toEqual([{ view: null }]);

  const { text } = await hub.request('POST', '/api/definitions', exported);
  expect(text.split('"status"')[0]).toBe(exported.split('"status"')[0]);
  expect([await streamed(first), await first.read()]).toEqual([[], []]);
});

test('a stream and a definition cannot share a name, and the stream goes only with its definition', async () => {
  const { name } = await hub.define([ID]);
  const plain = await hub.post('/api/streams', { name: unique('plain') });
  expect((await hub.request('POST', '/api/streams', { name })).status).toBe(409);
  await expect(hub.define([ID], { name: plain.name })).rejects.toThrow(/409.*exists already/);
  expect((await hub.request('DELETE', `/api/streams/${name}`)).json.detail).toMatch(/belongs to the definition/);
  const reader = await hub.addProcessor('export default { processEvents() {} }', { stream: name });
  expect((await hub.request('DELETE', `/api/definitions/${name}`)).json.detail).toMatch(
    `is in use: the processor "${reader}" reads it`,
  );
  await hub.call('DELETE', `/api/processors/${reader}`);
  await hub.call('DELETE', `/api/definitions/${name}`);
});

describe('a change', () => {
  test('that adds and widens keeps every row while posting goes on', async () => {
    const set = await hub.define([ID, typed('Value Integer')]);
    let [posted, isPosting] = [0, true];
    const posting = (async () => {
      for (; isPosting; posted += 20)
        expect((await set.post(range(20).map((n) => ({ Id: posted + n, Value: 1 })))).status).toBe(202);
    })();
    for (const [step, type] of ['Long', 'Decimal', 'Decimal'].entries()) {
      const mark = posted;
      await eventually(() => expect(posted).toBeGreaterThan(mark + 40));
      const added = range(step + 1).map((n) => typed(`New${n} String`));
      expect(
        (await set.change({ properties: [...added, typed(`Value ${type}`), typed('Id Long indexed')] })).status,
      ).toBe(200);
    }
    isPosting = false;
    await posting;
    await set.post({ Id: 0, Value: 0.5, New2: 'x' });
    expect(await set.rows('$apply=aggregate($count as Rows,Value with sum as Sum,New2 with max as New)')).toEqual([
      { Rows: posted, Sum: posted - 0.5, New: 'x' },
    ]);
    expect(await set.deadLetters()).toEqual([]);
    expect(await querySql(hub.status.readerDatabaseUrl, `SELECT "Value" FROM "${set.name}" WHERE "Id" = 0`)).toEqual([
      { Value: '0.5' },
    ]);
  });

  test('leaves events to be read under the version that accepted them', async () => {
    const set = await hub.define([ID], { dataSet: null });
    await set.post({ Id: 1, Level: 'high' });
    expect((await hub.request('GET', `/odata/${set.name}`)).json.error.message).toMatch(/has no data set/);
    await set.change({
      dataSet: {},
      properties: [ID, typed('Level Integer'), typed('Unit String', { defaultValue: 'C' })],
    });
    await set.post({ Id: 2, Level: 3 });
    expect(await set.rows('$select=Id,Level,Unit,_Extra&$orderby=Id')).toEqual([
      { Id: 1, Level: null, Unit: null, _Extra: '{"Level":"high"}' },
      { Id: 2, Level: 3, Unit: 'C', _Extra: null },
    ]);
  });

  test('of any kind is taken while there are no events, and refused with the reason once there are', async () => {
    const set = await hub.define([typed('Old Boolean')]);
    expect((await set.change({ properties: [ID, typed('Value Decimal')] })).status).toBe(200);
    await set.post({ Id: 1, Value: 1.5 });
    await set.caughtUp();
    for (const [changes, reason] of [
      [{ properties: [ID] }, /Removing "Value"/],
      [{ properties: [ID, typed('Value Long')] }, /"Value" are Decimal/],
      [{ dataSet: null }, /1 row of the removed data set/],
      [{ dataSet: { retentionDays: SECOND / 1000 } }, /1 row older than/],
      [{ retentionDays: SECOND / 1000 }, /1 event older than/],
      [{ name: 'Other' }, /The name is/],
    ]) {
      expect(await set.change(changes)).toMatchObject({ status: 409, json: { detail: expect.stringMatching(reason) } });
    }
    expect([await set.rows(), (await hub.get(set.route)).status.version]).toEqual([[{ Id: 1, Value: 1.5 }], 2]);
  });

  test("waits for a long SQL reader without stopping the rows, and keeps a user's own view", async () => {
    const set = await hub.define([ID]);
    const view = `"${unique('own')}"`;
    await querySql(hub.status.databaseUrl, `CREATE VIEW ${view} AS SELECT "Id" FROM data_sets."${set.name}"`);
    const reader = new pg.Client(hub.status.readerDatabaseUrl);
    await reader.connect();
    await reader.query(`BEGIN; SELECT * FROM "${set.name}"`);
    const changing = set.change({ properties: [ID, typed('New String')] });
    await eventually(async () =>
      expect(await querySql(hub.status.databaseUrl, 'SELECT FROM pg_locks WHERE NOT granted')).not.toEqual([]),
    );
    await set.post({ Id: 1 });
    expect(await set.rows()).toEqual([{ Id: 1 }]);
    await reader.end();
    expect((await changing).status).toBe(200);
    expect((await hub.request('DELETE', set.route)).json.detail).toMatch(/Views of your own/);
    await querySql(hub.status.databaseUrl, `DROP VIEW ${view}`);
  });
});

test('each retention deletes its own events, and leaves the other', async () => {
  const shortRows = await hub.define([ID], { dataSet: { retentionDays: 3 * SECOND } });
  const shortStream = await hub.define([ID]);
  for (const set of [shortRows, shortStream]) {
    await set.post({ Id: 1 });
    await set.caughtUp();
  }
  expect((await shortStream.change({ retentionDays: SECOND }, 'allowLoss=true')).status).toBe(200);
  await eventually(async () => expect([await shortRows.read(), await streamed(shortStream)]).toEqual([[], []]), 90);
  expect([(await streamed(shortRows)).length, await shortStream.rows()]).toEqual([1, [{ Id: 1 }]]);
});

test('samples come as JSON Lines or CSV too, and a limit is named', async () => {
  const infer = (body, type) =>
    hub.request('POST', '/api/definitions/infer?timeZone=UTC', body, { 'content-type': type });
  const expected = { properties: [typed('Value Decimal'), typed('At DateTime')], timeProperty: 'At', timeZone: 'UTC' };
  expect((await infer('{"Value":21}\n{"At":"2026-03-01 10:00"}', 'application/x-ndjson')).json).toMatchObject(expected);
  const { json } = await infer('Value;At\n21;01.03.2026 10:00', 'text/csv');
  expect((await hub.define(json.properties, json)).view).toMatchObject(expected);
  await expect(hub.define(range(501).map((n) => typed(`P${n} Long`)))).rejects.toThrow(/413.*limit is 500/);
});
