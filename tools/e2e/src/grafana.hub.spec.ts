// Grafana itself is not run. Its role is, and the dashboard's SQL with macros and variables filled in as it documents.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, test } from 'vitest';
import { provisionCompose } from '#clients/local-stack';
import { PACKAGE_ROOT, readSettings } from '#platform/settings';
import { eventually, querySql, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const asReader = (statement) => querySql(hub.status.readerDatabaseUrl, statement);
const dashboard = JSON.parse(readFileSync(path.join(PACKAGE_ROOT, 'tools/grafana/data-sets.json'), 'utf8'));

const [MINUTE_MS, HOUR_MS, DAY_MS] = [60_000, 3_600_000, 86_400_000];
const ALWAYS = { from: '2020-01-01T00:00:00Z', to: '2120-01-01T00:00:00Z', intervalMs: MINUTE_MS };

const filledIn = (sql, variables, { from, to, intervalMs } = ALWAYS) =>
  sql
    .replace(/\$\{(\w+):(\w+)}/g, (_, name, format) =>
      format === 'sqlstring' ? `'${variables[name]}'` : variables[name],
    )
    .replaceAll('$__interval_ms', intervalMs)
    .replaceAll('$__timeFrom()', `'${from}'`)
    .replaceAll('$__timeTo()', `'${to}'`)
    .replace(/\$__timeFilter\(([^)]*)\)/g, `$1 BETWEEN '${from}' AND '${to}'`)
    .replace(
      /\$__timeGroupAlias\(([^,]*), \$__interval\)/g,
      `floor(extract(epoch from $1)/${intervalMs / 1000})*${intervalMs / 1000} AS "time"`,
    );

/** Each variable that is not chosen takes its first choice, as when the dashboard opens. */
async function open({ view }, range = ALWAYS, chosen = {}) {
  const variables = { data_set: view.status.dataSet.view.slice('data_sets."'.length, -1), ...chosen };
  const [sets, ...others] = dashboard.templating.list;
  expect(await asReader(sets.query)).toContainEqual({ data_set: variables.data_set });
  for (const { name, query } of others) variables[name] ??= (await asReader(filledIn(query, variables)))[0].name;
  const panels = [];
  for (const { targets } of dashboard.panels)
    panels.push(await asReader(filledIn(targets[0].rawSql, variables, range)));
  return { variables, panels };
}

const define = (...properties) => hub.define(properties.map((words) => typed(words)));

test('the dashboard plots the time property, a value and a series for each key', async () => {
  const set = await hub.define(
    ['Count Integer', 'Sensor String indexed', 'At DateTime indexed', 'Value Decimal'].map((words) => typed(words)),
    { timeProperty: 'At' },
  );
  await set.post([1, 2].map((Value) => ({ Sensor: 's1', At: `2027-01-15T08:00:0${Value}Z`, Value })));
  await set.caughtUp();
  const { variables, panels } = await open(set);
  expect(variables).toMatchObject({ time: 'At', value: 'Value', series: 'Sensor' });
  expect(panels).toMatchObject([
    [{ time: '1800000000', metric: 's1', Lowest: 1, Mean: 1.5, Highest: 2 }],
    [{ time: '1800000000', rows: '2' }],
    [{ Sensor: 's1', Value: '2' }],
    [{ Value: '2' }, { Value: '1' }],
  ]);
});

test('long ranges read the summaries and keep a spike, and hours stand in for rows that are gone', async () => {
  const set = await define(
    'Sensor String indexed',
    'At DateTime indexed',
    'Value Decimal',
    'Open Boolean',
    'Hall String',
  );
  const readings = { '08:10': 2, '08:20': 95, '08:30': 2, '09:10': 1, '09:20': null };
  await set.post(
    Object.entries(readings).map(([time, Value]) => ({
      Sensor: 's1',
      At: `2021-03-01T${time}:00Z`,
      Value,
      Open: Value === 95,
      Hall: 'North',
    })),
  );
  await set.caughtUp();
  const plotted = async (intervalMs, chosen, from = '2021-03-01T08:00:00Z') => {
    const [trend, counts] = (await open(set, { ...ALWAYS, from, intervalMs }, chosen)).panels;
    return trend.map(({ metric, Lowest, Mean, Highest }, at) =>
      [metric, Lowest, Mean, Highest, +counts[at].rows].join(),
    );
  };
  const [hours, days] = [['s1,2,33,95,3', 's1,1,1,1,2'], ['s1,1,25,95,5']];
  expect(await plotted(30 * MINUTE_MS)).toEqual(['s1,2,48.5,95,2', 's1,2,2,2,1', 's1,1,1,1,2']);
  expect(await plotted(HOUR_MS, { series: 'Hall' })).toEqual(['North,2,33,95,3', 'North,1,1,1,2']);

  // Once the rows are gone behind the hub's back, only summaries can answer.
  const asOwner = (statement) => querySql(hub.status.databaseUrl, statement);
  const [{ id }] = await asOwner(`SELECT id FROM definitions WHERE name = '${set.name}'`);
  await eventually(async () =>
    expect(await asOwner(`SELECT FROM unsummarised_hours WHERE definition_id = ${id}`)).toEqual([]),
  );
  await asOwner(`DELETE FROM data_set_rows.d${id}_rows WHERE c1 < '2021-03-01T09:00:00Z'`);
  expect(await plotted(HOUR_MS, {}, '2021-03-01T08:15:00Z')).toEqual(hours);
  expect(await plotted(MINUTE_MS)).toEqual([hours[0], 's1,1,1,1,1', 's1,,,,1']);
  await asOwner(`DELETE FROM data_set_rows.d${id}_hours`);
  expect(await plotted(DAY_MS)).toEqual(days);
  expect(await plotted(30 * DAY_MS, { value: 'Open', series: 'All together' })).toEqual(['all,0,0.2,1,5']);
});

test.each([
  ['awkward names, and no time or number', [typed('x String', { name: `a"), $__time(b'` })], 'ß'.repeat(60)],
  ['no key', [typed('Value Decimal')]],
  ['a key with no time', [typed('Sensor String indexed'), typed('Value Decimal')]],
  ['a key of a day', [typed('Day Date indexed'), typed('Value Decimal')]],
  ['a long name and only a time for its key', [typed('At DateTime indexed'), typed('Value Decimal')], 'x'.repeat(60)],
])('it plots a data set with %s', async (_, properties, name = '') => {
  const set = await hub.define(properties, { name: unique(`Größe ${name}`) });
  await set.post({ [`a"), $__time(b'`]: 'x', Sensor: 's1', Day: '2027-01-15', At: '2027-01-15T08:00:00Z', Value: 1 });
  await set.caughtUp();
  for (const intervalMs of [MINUTE_MS, HOUR_MS, DAY_MS])
    expect((await open(set, { ...ALWAYS, intervalMs })).panels.map(({ length }) => length)).toEqual([1, 1, 1, 1]);
});

test('the role reads data sets and nothing else, and writes nothing', async () => {
  const set = await hub.define([typed('Value Decimal')]);
  const readable = await asReader(`SELECT DISTINCT relnamespace::regnamespace::text AS schema FROM pg_class
                                   WHERE relkind IN ('r', 'v') AND has_table_privilege(oid, 'SELECT') ORDER BY 1`);
  expect(readable.map(({ schema }) => schema)).toEqual(['data_sets', 'information_schema', 'pg_catalog']);
  for (const statement of [
    'SELECT * FROM public.policies',
    'SELECT * FROM pg_authid',
    `DELETE FROM "${set.name}"`,
    'DELETE FROM _columns',
    'CREATE TABLE public.t ()',
    'CREATE TABLE data_sets.t ()',
    'CREATE TEMP TABLE t ()',
  ]) {
    await expect(asReader(statement), statement).rejects.toThrow(/permission denied/);
  }
});

test("Compose's set-up hands Grafana its own passwords and no other", async () => {
  const root = mkdtempSync(path.join(os.tmpdir(), 'tidegate-test-'));
  await provisionCompose(readSettings({}), root);
  const read = (file) => readFileSync(path.join(root, file), 'utf8');
  const [{ uid, user, url, secureJsonData }] = JSON.parse(read('grafana/datasources/tidegate.yaml')).datasources;
  expect([uid, user, url]).toEqual([dashboard.panels[0].datasource.uid, 'tidegate_reader', 'postgres:5432']);
  expect(read('management-api/settings.env')).toContain(`TIDEGATE_READER_PASSWORD=${secureJsonData.password}\n`);
  expect(new Set([secureJsonData.password, read('grafana/admin-password'), read('postgres/password')]).size).toBe(3);
  rmSync(root, { recursive: true });
});
