import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planQuery } from '../plan/planner.js';
import { runOnFiles } from './file-run.js';

const QUERIES = [
  'SELECT System.Timestamp() AS t, Collect(n) AS ns FROM a TIMESTAMP BY ts GROUP BY SlidingWindow(second, 3)',
  'SELECT n, LAG(n) OVER (LIMIT DURATION(second, 5)) AS prior FROM a TIMESTAMP BY ts',
  'SELECT a.n, b.n AS m FROM a TIMESTAMP BY ts LEFT JOIN b TIMESTAMP BY ts ON DATEDIFF(second, a, b) BETWEEN 0 AND 2',
];
const fileOf = (seconds) => ({
  format: 'json-lines',
  open: () => seconds.map((second, n) => Buffer.from(`${JSON.stringify({ n, ts: new Date(second * 1000) })}\n`)),
});

/** Each row, with the number of events read before it was written. */
async function rowsOf(query, a, b, policy, bytesHeld) {
  const plan = planQuery(query, { locale: {}, maxSqlBytes: 1000, maxSqlDepth: 20, isKeyedByDevice: () => false });
  const rows = [];
  let read = 0;
  const write = (_, results) => results.forEach((row) => rows.push([results.json(row).toText(), read]));
  const sink = { write, fail: ({ reason }) => expect.fail(reason) };
  const reading = { maxMessageBytes: 1000, maxJsonDepth: 10, note() {} };
  const run = {
    inputs: { a: fileOf(a), b: fileOf(b) },
    references: {},
    functions: {},
    policy: { name: policy },
    reading,
    sink,
  };
  await runOnFiles(plan, { ...run, isFull: () => false, flush: async (events) => void (read = events) }, bytesHeld);
  return rows;
}

test('looking ahead in a file changes no row, whatever its order', () => {
  const seconds = fc.array(fc.nat(20), { maxLength: 20 });
  return fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...QUERIES),
      seconds,
      seconds,
      fc.constantFrom('exact', 'adjust', 'drop'),
      async (...given) => {
        const [ahead, atTheEnd] = [await rowsOf(...given, 0), await rowsOf(...given, Infinity)].map((rows) =>
          rows.map(([row]) => row).sort(),
        );
        expect(ahead).toEqual(atTheEnd);
      },
    ),
  );
});

test.each(QUERIES)('files in the order of time give their rows as they are read: %s', async (query) => {
  const seconds = Array.from({ length: 200 }, (_, second) => second);
  const reads = (await rowsOf(query, seconds, seconds, 'exact', 0)).map(([, read]) => read);
  expect(reads[20]).toBeLessThan(40);
});
