import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exactJson, parseExact } from './exact-json.js';

test.each([
  '9007199254740993',
  '{"a":0.12345678901234567891,"b":[-9223372036854775808,1e999,2E-400]}',
  '{"__proto__":{"a":1e2},"text":"1e5 \\u0000 \\ud800"}',
])('%s is written as it was read', (text) => expect(exactJson(parseExact(text))).toBe(text));

test('it agrees with JSON.parse and JSON.stringify on what doubles hold', () => {
  fc.assert(
    fc.property(fc.json(), (text) => {
      const value = JSON.parse(text);
      expect(exactJson(parseExact(text))).toBe(JSON.stringify(value));
      expect(exactJson(value, '  ')).toBe(JSON.stringify(value, null, 2));
    }),
    { numRuns: 500 },
  );
});

test('of two members with one name the last stands, with long numbers too', () => {
  expect(exactJson(parseExact('{"a":1,"a":1e1}'))).toBe('{"a":1e1}');
});
