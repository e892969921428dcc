import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseTwinQuery } from '#languages/hub-query';
import { continuationOf, progressOf } from './continuation.js';
import { statementOf } from './statement.js';

const LIMITS = { maxQueryBytes: 8192, maxQueryDepth: 32 };
const compiled = (text) => statementOf(parseTwinQuery(text, LIMITS), { count: 0, after: null }, 10);
const where = (condition) => compiled(`SELECT etag FROM devices WHERE ${condition}`).sql;

test('no text, name or number of a query reaches the SQL', () => {
  const queryOf = (text, name, number) =>
    `SELECT tags.[[${name}]] AS [[${name}]], COUNT() AS [[${name}.]] FROM devices WHERE deviceId IN [${text}]
     AND CONTAINS(tags.[[${name}]], ${text}) OR version > ${number} GROUP BY tags.[[${name}]]`;
  const { sql } = compiled(queryOf('"x"', 'y', 1));
  const names = fc.string({ minLength: 1 }).filter((name) => !name.includes(']'));
  fc.assert(
    fc.property(fc.string(), names, fc.integer(), (text, name, number) => {
      expect(compiled(queryOf(JSON.stringify(text), name, number)).sql).toBe(sql);
    }),
  );
});

test('a filter reads the bare id, and one section of the properties', () => {
  expect(where("DeviceID = 'a'")).toContain('(devices.id = $1::text)');
  expect(where('properties.desired.a > 1')).not.toContain('jsonb_build_object');
});

test('nesting does not multiply the SQL', () => {
  expect(where(`${'SQRT('.repeat(30)}tags.a${')'.repeat(30)} = 1`).length).toBeLessThan(10_000);
});

test.each([
  ['SELECT * FROM devices WHERE tag.a = 1', 'column 29: A twin has no member "tag". Did you mean "tags"?'],
  ['SELECT properties.a FROM devices', '"desired" or "reported"'],
  ['SELECT * FROM devices GROUP BY status', 'select values instead of *'],
  ['SELECT deviceId, COUNT() FROM devices', 'column 8: Beside an aggregate'],
  ['SELECT * FROM devices WHERE COUNT() > 1', 'COUNT must stand by itself in SELECT'],
])('%s is refused', (text, message) => expect(() => compiled(text)).toThrow(message));

test('a continuation serves its own query alone', () => {
  const progress = { count: 3, after: 'pump/valve' };
  expect(progressOf('a', continuationOf('a', progress))).toEqual(progress);
  for (const token of [continuationOf('b', progress), 'junk', continuationOf('a', { count: -1, after: '\0' })])
    expect(() => progressOf('a', token)).toThrow('not from this query');
});
