import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { eventually, querySql, range, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const sql = (statement) => querySql(hub.status.databaseUrl, statement);
const asReader = (statement) => querySql(hub.status.readerDatabaseUrl, statement);
const define = (properties, more) =>
  hub.define(
    properties.map((words) => typed(words)),
    more,
  );
const READINGS = ['Sensor String indexed', 'At DateTime indexed', 'Value Decimal', 'Open Boolean'];

const idOf = async (name) => (await sql(`SELECT id FROM definitions WHERE name = '${name}'`))[0].id;

async function store(set, events) {
  expect((await set.post(events)).status).toBe(202);
  await set.caughtUp();
}

/** The present hour is left until it has ended. */
async function summarised({ name }) {
  const waiting = `SELECT FROM unsummarised_hours WHERE definition_id = ${await idOf(name)} AND hour < date_trunc('hour', now(), 'UTC')`;
  await eventually(async () => expect(await sql(waiting)).toEqual([]));
}

const countOf = async (name) => (await hub.request('GET', `/odata/${name}/$count`)).text;

const ALL =
  '$count as N,Value with count as C,Value with sum as S,Value with average as M,Value with min as L,Open with max as O,Value with last as Z';
const per = (value, by = 'Sensor,T') => `compute(${value} as T)/groupby((${by}),aggregate(${ALL}))`;
const QUESTIONS = [
  per(`bin(At,duration'PT1H')`),
  per(`bin(At,duration'PT8H')`, 'T'),
  per(`bin(At,duration'P1D',duration'PT6H')`),
  per(`bin(At,duration'PT8H',duration'PT5H30M')`),
  per('date(At)'),
  per('hour(At)'),
  `filter(At ge 2026-10-25 and At lt 2026-10-26)/${per(`bin(At,duration'P1D')`)}`,
  `filter(At gt 2026-10-24T03:20:00Z and At le 2026-10-26T00:00:00Z and Sensor eq 's1')/aggregate(${ALL})`,
  'groupby((Sensor),aggregate(At with max as Latest,Open with average as Share,Open with last as IsOpen))',
  `filter(Sensor ne 's0')/groupby((Sensor),topcount(1,At))`,
];

test('summaries give the answers that the rows give, in any zone', async () => {
  const set = await define(READINGS);
  const reading = (n) => ({
    Sensor: `s${n % 3}`,
    At: new Date(Date.UTC(2026, 9, 24, 0, 7 * n)).toISOString(),
    Value: n % 11 === 0 ? null : ((n * 37) % 101) / 4,
    Open: n % 5 === 0,
  });
  await store(set, range(600).map(reading));
  await summarised(set);
  for (const zone of ['UTC', 'Europe/Berlin', 'Asia/Kolkata'])
    for (const question of QUESTIONS) {
      const ask = (steps) => set.read(`timeZone=${zone}&$apply=${steps}`);
      // No summary knows a row's id.
      const [answer, ofRows] = await Promise.all([ask(question), ask(`filter(_Id gt 0)/${question}`)]);
      expect(answer.length).toBeGreaterThan(0);
      expect(answer, `${zone} ${question}`).toEqual(ofRows);
    }

  expect(await set.read('$apply=aggregate($count as N,Value with count as C)')).toEqual([{ N: 600, C: 545 }]);

  // With the rows taken from under them, only summaries can still give an answer.
  const hours = () => set.read(`timeZone=Europe/Berlin&$apply=${QUESTIONS[0]}`);
  const before = await hours();
  await sql(`TRUNCATE data_set_rows.d${await idOf(set.name)}_rows`);
  expect(await hours()).toEqual(before);
  expect(await countOf(set.name)).toBe('600');
});

test('SQL reads the summaries and last rows, also of a value that is added later', async () => {
  const set = await define(READINGS.slice(0, 3));
  const at = (time) => `2026-01-31T${time}:00Z`;
  await store(
    set,
    [
      ['08:10', 4],
      ['08:50', 1],
      ['09:00', 7],
    ].map(([time, Value]) => ({ Sensor: 'a', At: at(time), Value })),
  );
  await summarised(set);
  expect((await set.change({ properties: [...set.view.properties, typed('Open Boolean')] })).status).toBe(200);
  await store(set, [{ Sensor: 'a', At: at('09:30'), Open: true }]);
  const cells = async (view, list) =>
    (await asReader(`SELECT concat_ws(' ', ${list}) AS cells FROM data_sets."${set.name}.${view}" ORDER BY "At"`)).map(
      ({ cells }) => cells,
    );
  const parts = '"Sensor", "_Rows", "Value_Count", "Value_Sum", "Value_Min", "Value_Max", "Value_Last", "Open_Count"';
  expect(await cells('_Hours', parts)).toEqual(['a 2 2 5 1 4 1 0', 'a 2 1 7 7 7 7 1']);
  expect(await cells('_Days', parts)).toEqual(['a 4 3 12 1 7 7 1']);
  expect(await cells('_Last', '"Sensor", "Value", "Open"')).toEqual(['a t']);
});

test("with no key, summaries follow a new timeProperty, and a user's own view stays", async () => {
  const set = await define(['At DateTime', 'Value Decimal']);
  await store(
    set,
    [9, 10, 3].map((Value) => ({ At: '2026-01-31T08:10:00Z', Value })),
  );
  await sql(`CREATE VIEW public."${set.name}" AS SELECT * FROM data_sets."${set.name}"`);
  expect((await set.change({ timeProperty: 'At' })).status).toBe(200);
  await sql(`DROP VIEW public."${set.name}"`);
  await summarised(set);
  expect(await asReader(`SELECT "At", "Value_Sum", "Value_Last" FROM data_sets."${set.name}._Hours"`)).toEqual([
    { At: new Date('2026-01-31T08:00:00Z'), Value_Sum: '22', Value_Last: '3' },
  ]);
});

test('summaries that are kept outlive their rows, and go only when that loss is allowed', async () => {
  const name = unique('Kept').replace('-', '_');
  const file = path.join(hub.data, `${name}.json`);
  fs.writeFileSync(file, JSON.stringify({ Sensor: 'a', At: '2026-01-31T08:10:00Z', Value: 2.5 }));
  const create = (...options) => hub.cli('definition', 'create', name, file, ...options);
  const forEver = ['--data-set-retention-days', '90', '--summary-retention-days', 'forever'];
  expect((await create('--indexed', 'Sensor', ...forEver)).stderr).toContain('this data set has no summaries');
  expect((await create('--indexed', 'Sensor,At', ...forEver)).code).toBe(0);
  const { stdout } = await hub.cli('definition', 'show', name);
  expect(stdout).toMatch(/series: +one for each Sensor, by At\nsummaries: +kept for ever/);

  const view = await hub.get(`/api/definitions/${name}`);
  await hub.cli('post', name, file);
  await hub.caughtUp(view.status.consumerGroups[0]);
  await sql(`UPDATE data_set_rows.d${await idOf(name)}_rows SET _enqueued_time = now() - interval '91 days';
             UPDATE data_set_partitions SET first_arrival_ms = 0 WHERE definition_id = ${await idOf(name)}`);
  await eventually(async () => expect(await countOf(name)).toBe('0'));
  const total = async () => (await hub.get(`/odata/${name}?$apply=aggregate(Value with sum as Sum)`)).value;
  expect(await total()).toEqual([{ Sum: 2.5 }]);

  const change = (query) =>
    hub.request('PUT', `/api/definitions/${name}?${query}`, { ...view, dataSet: { retentionDays: 90 } });
  expect((await change('')).text).toContain('1 summarised hour of expired rows');
  expect((await change('allowLoss=true')).status).toBe(200);
  expect(await total()).toEqual([{ Sum: null }]);
  await hub.call('DELETE', `/api/definitions/${name}?allowLoss=true`);
});
