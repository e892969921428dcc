// eslint-disable-next-line @nx/enforce-module-boundaries -- only Postgres can tell how it runs a statement
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { typed } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { Plan } from './plan.js';
import { parseQuery } from './query.js';
import { withKey } from './request.js';

const hub = useSharedHub();
const fields = [typed('_Id Long', { sql: 'id', isNeverNull: true }), typed('Value Long', { sql: 'value' })];

test.each([
  ['a later page', '', { after: ['9000'] }, 10],
  ['a later page, backwards', '$orderby=_Id desc', { after: ['1000'] }, 10],
  ['a later page by another column', '$orderby=Value', { after: ['9000', '9000'] }, 10],
  ['rows since a known one', '$filter=_Id gt 9995', {}, 5],
  ['the same, turned round', '$filter=9995 lt _Id', {}, 5],
  ['one row', '', { key: '9000' }, 1],
])('reading %s passes over no other rows', async (_, query, { after, key }, rows) => {
  const client = new pg.Client(hub.status.databaseUrl);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(`CREATE TEMPORARY TABLE t AS SELECT n::bigint AS id, n::numeric AS value FROM generate_series(1, 10000) n;
                      CREATE UNIQUE INDEX ON t (id); CREATE INDEX ON t (value NULLS FIRST); ANALYZE t`);
  const parsed = withKey(parseQuery(query, { maxQueryBytes: 8192, maxQueryDepth: 32 }), key);
  const { text, values } = new Plan({ from: 't', fields, key: [fields[0]] }, parsed).page({ position: 0, after }, 10);
  const explained = JSON.stringify((await client.query(`EXPLAIN (ANALYZE, FORMAT JSON) ${text}`, values)).rows);
  const passedOver = [...explained.matchAll(/"Rows Removed by Filter":(\d+)/g)].map(([, count]) => Number(count));
  expect(Math.max(0, ...passedOver)).toBeLessThanOrEqual(1);
  expect((await client.query(text, values)).rows).toHaveLength(rows);
});
