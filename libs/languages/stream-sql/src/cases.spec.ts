import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { multiset, recordOf, run } from './testing/run.js';

const read = (file) => readFileSync(new URL(file, import.meta.url), 'utf8');
const mapped = (object, map) => Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value)]));
const CASES = readdirSync(new URL('../cases', import.meta.url)).filter((name) => name.endsWith('.json'));

describe.each([
  ['in batches', { batches: true }],
  ['restored after every event', { restores: true }],
])('%s', (_, way) => {
  test.each(CASES)('%s', async (name) => {
    const text = read(`../cases/${name}`);
    const {
      query,
      functions,
      expected,
      excluded = [],
      options: { policy = 'adjust', timeZone, ...tolerances } = {},
    } = JSON.parse(text);
    // JSON.parse would turn 2.0 into 2.
    const tables = (member) => Object.fromEntries(recordOf(text).get(member) ?? []);
    const options = {
      functions,
      timeZone,
      reference: tables('reference'),
      policy: { name: policy, ...tolerances },
      ...way,
    };
    const { outputs, failures } = await run(query, tables('inputs'), options);
    expect(mapped(outputs, multiset)).toEqual(mapped(expected, multiset));
    expect(failures.map(({ reason }) => reason)).toEqual(excluded);
  });

  const page = read('../../../../docs/reference/sql.md');
  const lines = (block) => block.trim().split('\n');
  const files = Object.fromEntries(
    [...page.matchAll(/`(\w+)\.jsonl`:\n\n```jsonl\n([^`]*)```/g)].map(([, name, block]) => [name, lines(block)]),
  );
  const functions = Object.fromEntries(
    [...page.matchAll(/`(\w+)\.js`:\n\n```js\n([^`]*)```/g)].map(([, name, source]) => [name, source]),
  );
  const examples = [...page.matchAll(/```sql\n([^`]*)```(?:\n\n```jsonl\n([^`]*)```)?/g)];

  test.each(examples.map(([, query, rows]) => [query.replace(/\s+/g, ' ').slice(0, 70), query, rows]))(
    'the manual: %s',
    async (_, query, rows) => {
      const { outputs, failures } = await run(query, files, { reference: files, functions, ...way });
      expect(multiset(Object.values(outputs).flat())).toEqual(multiset(lines(rows).map((row) => JSON.parse(row))));
      expect(failures).toEqual([]);
    },
  );
});
