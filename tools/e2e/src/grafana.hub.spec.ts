// Grafana itself is not run. Its role is, and the dashboard's SQL with macros and variables filled in as it documents.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, test } from 'vitest';
import { provisionCompose } from '#clients/local-stack';
import { PACKAGE_ROOT, readSettings } from '#platform/settings';
import { querySql, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const asReader = (statement) => querySql(hub.status.readerDatabaseUrl, statement);
const dashboard = JSON.parse(readFileSync(path.join(PACKAGE_ROOT, 'tools/grafana/data-sets.json'), 'utf8'));

const filledIn = (sql, variables) =>
  sql
    .replace(/\$\{(\w+):(\w+)}/g, (_, name, format) =>
      format === 'sqlstring' ? `'${variables[name]}'` : variables[name],
    )
    .replace(/\$__timeFilter\(([^)]*)\)/g, "$1 BETWEEN '2020-01-01T00:00:00Z' AND '2120-01-01T00:00:00Z'")
    .replace(/\$__timeGroupAlias\(([^,]*), \$__interval\)/g, 'floor(extract(epoch from $1)/60)*60 AS "time"');

/** Each variable takes its first choice, as when the dashboard opens. */
async function open({ view }) {
  const variables = { data_set: view.status.dataSet.view.slice('data_sets."'.length, -1) };
  const [sets, ...others] = dashboard.templating.list;
  expect(await asReader(sets.query)).toContainEqual({ data_set: variables.data_set });
  for (const { name, query } of others) variables[name] = (await asReader(filledIn(query, variables)))[0].name;
  return {
    variables,
    panels: await Promise.all(dashboard.panels.map(({ targets }) => asReader(filledIn(targets[0].rawSql, variables)))),
  };
}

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
    [{ time: '1800000000', metric: 's1', value: 1.5 }],
    [{ time: '1800000000', rows: '2' }],
    [{ Sensor: 's1' }, { Sensor: 's1' }],
  ]);
});

test('it plots a data set with awkward names, and with no time or number', async () => {
  const set = await hub.define([typed('x String', { name: `a"), $__time(b'` })], {
    name: unique(`Größe ${'ß'.repeat(60)}`),
  });
  await set.post({ [`a"), $__time(b'`]: 'x' });
  await set.caughtUp();
  expect((await open(set)).panels.map(({ length }) => length)).toEqual([1, 1, 1]);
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
