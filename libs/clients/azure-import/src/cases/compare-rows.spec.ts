import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DateTime, JsonReader, type SqlRecord } from '#languages/stream-sql';
import { range } from '#testing';
import { compareRows } from './compare-rows.js';

const rows = (json: string) => new JsonReader(10).read(`[${json}]`) as SqlRecord[];
const counts = (...sides: Parameters<typeof compareRows>) => {
  const { missing, unexpected } = compareRows(...sides);
  return [missing.length, unexpected.length];
};

test.each([
  ['rows and fields in any order', '{"a":1,"b":2},{"a":3}', '{"a":3},{"b":2,"a":1}', 0, 0],
  ['a repeated row', '{"a":1},{"a":1}', '{"a":1}', 1, 0],
  ['a float and a bigint', '{"a":2,"b":1000000000000000000}', '{"a":2.0,"b":1e18}', 0, 0],
  ['close numbers across a rounding boundary', '{"a":[0.0000000014]}', '{"a":[0.0000000016]}', 0, 0],
  ['numbers that are not close', '{"a":1}', '{"a":1.000000002}', 1, 1],
  [
    'large neighbours',
    '{"a":9007199254740993},{"a":1900000000000}',
    '{"a":9007199254740992},{"a":1900000000001}',
    2,
    2,
  ],
  [
    'noise that changes the order',
    '{"a":1,"b":5},{"a":1.0000000001,"b":4}',
    '{"a":1.0000000001,"b":5},{"a":1,"b":4}',
    0,
    0,
  ],
  ['a chain that pairs off', '{"a":0},{"a":0.9e-9}', '{"a":0.8e-9},{"a":1.7e-9}', 0, 0],
  ['a chain whose ends are apart', '{"a":0},{"a":0}', '{"a":0.9e-9},{"a":1.8e-9}', 1, 1],
  ['one instant', '{"t":"2030-01-01T01:00:00+01:00"}', '{"t":"2030-01-01T00:00:00.0000000Z"}', 0, 0],
  ['instants a tick apart', '{"t":"2030-01-01T00:00:00Z"}', '{"t":"2030-01-01T00:00:00.0000001Z"}', 1, 1],
  ['text that only starts like a date', '{"t":"2030-01-01 a"}', '{"t":"2030-01-01 b"}', 1, 1],
  ['text and a number', '{"a":"1"},{"a":"#"}', '{"a":1},{"a":1}', 2, 2],
  ['null and no field', '{"a":null}', '{}', 1, 1],
  ['the order in an array', '{"a":[1,2]}', '{"a":[2,1]}', 1, 1],
])('%s', (_, expected, actual, missing, unexpected) => {
  expect(counts(rows(expected), rows(actual))).toEqual([missing, unexpected]);
});

test('a datetime equals its text, and ignored fields count in no letter case', () => {
  const actual = new Map([
    ['t', new DateTime(0)],
    ['id', new DateTime(1)],
  ]);
  expect(counts(rows('{"t":"1970-01-01T00:00:00Z"}'), [actual], ['ID'])).toEqual([0, 0]);
});

test('rows with noise differ just as they do without it', () => {
  const pairs = fc.array(fc.tuple(fc.nat(2), fc.nat(2), fc.integer({ min: -4, max: 4 })));
  const noisy = ([a, b, noise]: number[]) =>
    new Map([
      ['a', a + noise * 1e-10],
      ['b', b - noise * 1e-10],
    ]);
  fc.assert(
    fc.property(pairs, pairs, (expected, actual) => {
      const left = actual.map(([a, b]) => `${a}/${b}`);
      for (const [a, b] of expected) if (left.includes(`${a}/${b}`)) left.splice(left.indexOf(`${a}/${b}`), 1);
      const missing = expected.length - (actual.length - left.length);
      expect(counts(expected.map(noisy), actual.map(noisy))).toEqual([missing, left.length]);
    }),
  );
});

test.each([1, 0, 0.9e-9])(
  '100,000 rows that are %d apart are not compared each with each',
  (step) => {
    const many = range(100_000).map((index) => new Map([['a', index * step]]));
    expect(counts(many, many.toReversed())).toEqual([0, 0]);
  },
  20_000,
);
