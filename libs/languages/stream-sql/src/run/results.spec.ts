import { expect, test } from 'vitest';
import { Bytes, Kind } from '#core/scanner';
import { newColumn, WHOLE_EVENT } from '../rows/column.js';
import { recordsIn } from '../rows/records.js';
import { Rows } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import { at, run } from '../testing/run.js';
import { Results } from './results.js';

test('an event that has waited, and fails as its IoTHub is read, is not written as well', () => {
  const events = newColumn(2);
  for (const [row, number] of ['1e999', '1'].entries()) {
    const json = Buffer.from(`{"a":${number},"EventProcessedUtcTime":"${at(0)}","EventEnqueuedUtcTime":"${at(0)}"}`);
    events.setBytes(row, Kind.record, new Bytes(json), 0, json.length);
    events.numbers[row] = WHOLE_EVENT;
  }
  const rows = new Rows({ salt: '', streams: [] }, 2, new Float64Array(0), []);
  const written = [];
  scratch.within(() => {
    const results = new Results(rows, [0, 1], recordsIn(events));
    results.column('IoTHub');
    results.forEach((row) => written.push(JSON.parse(results.json(row).toText()).a));
  });
  expect([written, [...rows.failures.keys()]]).toEqual([[1], [0]]);
});

test("a row is spelt the same beside a row in which a column's name comes twice", async () => {
  const { texts } = await run('SELECT 1 AS b, * FROM feed', ['{"a":1.50}', '{"a":2,"B":3}'], { batches: true });
  expect(texts).toEqual(['{"b":1,"a":1.50}', '{"b":1,"a":2}']);
});
