import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson, splitJson } from './json.js';

const parse = (text, depth = 64) => parseJson(Buffer.from(text), depth);

test.each(['{"a":1}', '{"a":1}\n', '{"a":1}\r\n', '{"a":1}\0', '{"a":1}\r\n\0\0\0', '\ufeff{"a":1}', ' {"a":1}\0\n'])(
  'reads %j as firmware meant it',
  (text) => expect(parse(text)).toEqual({ a: 1 }),
);

test.each(['', '\0', '{"a":1}\0{"a":2}', '2\u00006\0', '{"a":nan}', Buffer.from([0x22, 0xb0, 0x22])])(
  'refuses %j',
  (text) => {
    expect(() => parse(text)).toThrow(/not JSON/);
  },
);

test('the depth limit is exact, and brackets in strings do not count', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  expect(parse(nested(64))).toBeInstanceOf(Array);
  expect(() => parse(nested(65))).toThrow(/deeper than the limit of 64/);
  expect(parse(JSON.stringify(`\\"${'{['.repeat(100)}`))).toHaveLength(202);
});

test("an array splits into its elements' own text, and any other document stays whole", () => {
  const space = fc.constantFrom('', ' ', '\r\n\t');
  const split = (text) => [...splitJson(Buffer.from(text))].map(String);
  fc.assert(
    fc.property(fc.array(fc.json()), space, (elements, gap) => {
      expect(split(`${gap}[${gap}${elements.join(`${gap},${gap}`)}${gap}]${gap}`)).toEqual(elements);
      for (const text of elements) if (!text.startsWith('[')) expect(split(gap + text + gap)).toEqual([text]);
    }),
  );
});

test('agrees with JSON.parse', () => {
  fc.assert(fc.property(fc.json(), (text) => void expect(parse(text, 1000)).toEqual(JSON.parse(text))));
});
