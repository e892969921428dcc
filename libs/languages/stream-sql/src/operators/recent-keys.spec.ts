import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bytes } from '#core/scanner';
import { newScanner } from '../rows/records.js';
import { RecentKeys } from './recent-keys.js';

const texts = [
  '',
  'a',
  'abcd',
  'abcde',
  'abcdbcde',
  'a-long-end',
  'b-long-end',
  'é\n',
  'x'.repeat(90),
  'x'.repeat(120),
];
const value = fc.constantFrom(...texts, 0, 1, 1.5, null, true, false, [1], [2]);
const key = fc.tuple(value, value, fc.nat(1), fc.nat(1));

function columnsOf(values) {
  const scanner = newScanner();
  const json = Buffer.from(JSON.stringify({ ...values }));
  const columns = values.map((_, at) => scanner.column([`${at}`]));
  scanner.addValue(new Bytes(json), 0, json.length);
  return columns;
}

test('it gives only the item that was noted for the same key, in the same table, since the last removal', () =>
  fc.assert(
    fc.property(fc.array(fc.tuple(key, fc.nat(1), fc.nat(30)), { minLength: 200 }), (steps) => {
      const tables = [{ removals: 0 }, { removals: 0 }];
      const recents = tables.map((table) => new RecentKeys(table));
      const ids = new Map();
      for (const [[first, second, scope, span], which, luck] of steps) {
        if (luck === 0) tables[which].removals++;
        const name = JSON.stringify([first, second, scope, span, which, tables[which].removals]);
        if (!ids.has(name)) ids.set(name, ids.size + 1);
        const found = recents[which].find(columnsOf([first, second]), 0, scope, span);
        expect(found || recents[which].note(ids.get(name))).toBe(ids.get(name));
      }
    }),
    { numRuns: 20 },
  ));

test('it knows a key again', () => {
  const recent = new RecentKeys({ removals: 0 });
  const find = () => recent.find(columnsOf(['freezer-7', 3]), 0, 2, 1e15);
  expect([find(), recent.note(9), find()]).toEqual([0, 9, 9]);
});
