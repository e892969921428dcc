import { expect, test } from 'vitest';
import { getOrAdd, itemAt, lastOf } from './collections.js';

test('an item that is there is given, also if it is null, and a missing one is named', () => {
  expect([itemAt([1, null], 1), lastOf('abc')]).toEqual([null, 'c']);
  expect(() => itemAt([1, 2], 2)).toThrow('There is no item 2 among 2.');
  expect(() => lastOf([])).toThrow('among 0');
});

test('a value is made once for its key', () => {
  const counts = new Map([['known', 0]]);
  expect(['known', 'new', 'new'].map((key, at) => getOrAdd(counts, key, () => at + 10))).toEqual([0, 11, 11]);
});
