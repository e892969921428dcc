import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseEvent, parseJson, splitJson, strictJson } from './parse.js';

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
  const split = (text) => {
    const elements = [];
    splitJson(Buffer.from(text), 1000, (element) => elements.push(String(element)));
    return elements;
  };
  expect(split('[1.0, {"a":nan}, inf]')).toEqual(['1.0', '{"a":null}', 'null']);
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

test('in an event, a bare word for no reading is null, and nothing else changes', () => {
  const event = Buffer.from('{"Hall": 17.20,"Shed":nan,"All":[-inf, ovf],"Note":"a:nan, \\":nan"}\0');
  expect(String(strictJson(event, 64))).toBe(
    '{"Hall": 17.20,"Shed":null,"All":[null, null],"Note":"a:nan, \\":nan"}\0',
  );
  expect(parseEvent(event, 64)).toEqual({ Hall: 17.2, Shed: null, All: [null, null], Note: 'a:nan, ":nan' });
});

test.each([
  ['{"a":nan,"b":oops}', /^The body is not JSON: unexpected oops/],
  ['[[[nan]]]', /^The body is nested deeper than the limit of 2/],
])('the event %s is refused for its other fault', (text, cause) => {
  expect(() => parseEvent(Buffer.from(text), 2)).toThrow(cause);
});
