import { readFileSync } from 'node:fs';
import { DataSource } from 'typeorm';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '#platform/settings';
import { querySql, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { migrate, MIGRATIONS } from './index.js';

const hub = useSharedHub();

const RELEASED = readFileSync(`${PACKAGE_ROOT}/tools/e2e/fixtures/0.1.0/tables.sql`, 'utf8');

/** Columns in their order, indexes, constraints, sequences, triggers and storage, as text. */
const SCHEMA = `
  WITH own AS (SELECT * FROM pg_class WHERE relnamespace = 'public'::regnamespace)
  SELECT concat_ws(' ', relname, relkind, relpersistence, reloptions, pg_get_indexdef(oid)) AS line FROM own
  UNION ALL SELECT concat_ws(' ', relname, attnum, attname, atttypid::regtype, attnotnull, attidentity, attstorage,
                             attcompression, pg_get_expr(adbin, adrelid))
    FROM own JOIN pg_attribute ON attrelid = own.oid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
  UNION ALL SELECT concat_ws(' ', conname, pg_get_constraintdef(pg_constraint.oid))
    FROM own JOIN pg_constraint ON conrelid = own.oid
  UNION ALL SELECT pg_get_triggerdef(oid) || pg_get_functiondef(tgfoid) FROM pg_trigger WHERE NOT tgisinternal
  ORDER BY 1`;

async function newDatabase(statements) {
  const name = unique('tables');
  await querySql(hub.status.databaseUrl, `CREATE DATABASE "${name}"`);
  const url = hub.status.databaseUrl.replace(/\w+$/, name);
  if (statements) await querySql(url, statements);
  await migrate(new DataSource({ type: 'postgres', url, migrations: MIGRATIONS }));
  return url;
}

test("a new database ends with the same tables as the first release's does", async () => {
  const released = await querySql(await newDatabase(RELEASED), SCHEMA);
  expect(released.length).toBeGreaterThan(300);
  expect(await querySql(await newDatabase(), SCHEMA)).toEqual(released);
});

test("the data sets that the first release's jobs join are noted", async () => {
  const inputs = { a: { stream: 'telemetry' }, b: { dataSet: 'Limits' }, c: { dataSet: 'Limits' } };
  const joining = `UPDATE public.consumer_groups SET spec = '${JSON.stringify({ inputs })}' WHERE kind = 'job'`;
  const url = await newDatabase(`${RELEASED}; ${joining}`);
  expect(await querySql(url, 'SELECT name FROM data_set_joins')).toEqual([{ name: 'Limits' }]);
});

test('a database from before the first release is refused', async () => {
  const older = `${RELEASED}; DELETE FROM public.migrations WHERE id = 12`;
  await expect(newDatabase(older)).rejects.toThrow('older than the first release');
});
