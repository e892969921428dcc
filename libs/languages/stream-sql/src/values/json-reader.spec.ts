import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decode, encode } from '../state/codec.js';
import { DataError } from './data-error.js';
import { parseDateTime } from './date-time.js';
import { JsonReader } from './json-reader.js';
import { toJson } from './json-writer.js';

const outcomeOf = (read) => {
  try {
    return JSON.parse(read(), (_, value) => (value === 0 ? 0 : value));
  } catch (error) {
    if (!(error instanceof DataError || error instanceof SyntaxError)) throw error;
    return /too large/.test(error.message) ? 'out of range' : 'refused';
  }
};
const damage = (texts) =>
  fc
    .tuple(texts, fc.nat(), fc.nat(2), fc.constantFrom('', ...'"\\,:{}[]0.e-+ \n\tu\x01'))
    .map(([text, place, cut, added]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + added + text.slice(at + cut);
    });

/** Few names and values, so that each event is much like some before it. */
const { event } = fc.letrec((tie) => {
  const name = fc.constantFrom('"a"', '"A"', '"b" ', ' "temperature"', '"temperaturE"', '"\\u0061"', '"größe"');
  const scalar = fc.constantFrom('"celsius"', '"celsius and more"', '"Celsius"', ' "é\\n"', '""', '12', '1.5', 'null');
  const value = fc.oneof({ maxDepth: 2 }, scalar, scalar, tie('event'), tie('array'));
  return {
    event: fc.array(fc.tuple(name, value), { maxLength: 4 }).map((all) => `{${all.map((pair) => pair.join(':'))}}`),
    array: fc.array(value, { maxLength: 2 }).map((items) => `[${items}]`),
  };
});

test('what it remembers of earlier events changes neither a value nor a refusal', () => {
  const wanted = new Set(['a', 'temperature']);
  const wantedOf = (value) =>
    value.constructor === Object
      ? Object.fromEntries(Object.entries(value).filter(([name]) => wanted.has(name.toLowerCase())))
      : value;
  fc.assert(
    fc.property(fc.array(fc.oneof(event, damage(event)), { minLength: 1, maxLength: 6 }), (texts) => {
      const [whole, selective] = [new JsonReader(64), new JsonReader(64, wanted)];
      for (const text of [...texts, ...texts]) {
        const theirs = outcomeOf(() => text);
        expect(JSON.stringify(outcomeOf(() => toJson(whole.read(text))))).toBe(JSON.stringify(theirs));
        expect(outcomeOf(() => toJson(selective.read(text)))).toEqual(wantedOf(theirs));
      }
    }),
    { numRuns: 2000 },
  );
});

test('an event that is known but for one byte is read as it is', () => {
  const known = '{"unit":"degrees Celsius","id":"sensor-1", "data":{"temperature":21.5,"at":[{"x":1}]}}';
  for (let at = 0; at < known.length; at++) {
    for (const other of ['', ...'x"\\,:{}1 ']) {
      const [reader, text] = [new JsonReader(64), known.slice(0, at) + other + known.slice(at + 1)];
      reader.read(known);
      expect(outcomeOf(() => toJson(reader.read(text)))).toEqual(outcomeOf(() => text));
    }
  }
});

test('records stay whole when there are more names than it remembers', () => {
  const reader = new JsonReader(64);
  const texts = [5000, 3, 5000].map((count) => `{${Array.from({ length: count }, (_, at) => `"name${at}":${at}`)}}`);
  expect(texts.map((text) => reader.read(text)).map(toJson)).toEqual(texts);
});

test('it agrees with JSON.parse on what is JSON and what that holds, whatever it has read before', () => {
  const [whole, selective] = [new JsonReader(1000), new JsonReader(1000, new Set())];
  fc.assert(
    fc.property(fc.oneof(fc.json(), fc.json({ stringUnit: 'binary' }), damage(fc.json())), (text) => {
      const [ours, theirs] = [outcomeOf(() => toJson(whole.read(text))), outcomeOf(() => text)];
      fc.pre(ours !== 'out of range');
      expect(ours).toEqual(theirs);
      expect(outcomeOf(() => toJson(selective.read(text))) === 'refused').toBe(theirs === 'refused');
    }),
    { numRuns: 5000 },
  );
});

test.each([
  '2',
  '2.0',
  '-9223372036854775808',
  '9007199254740993',
  '1e+300',
  '{"2":1,"1":{"$":"float","of":[]},"__proto__":"\\ud800"}',
])('%s comes back as it was, also from a checkpoint', (text) =>
  expect(toJson(decode(encode(new JsonReader(64).read(text))))).toBe(text),
);

test('it builds the wanted fields in any letter case, also of each event in an array or on a line', () => {
  const bytes = Buffer.from('x\ufeff[{"A":{"b":1},"b":2}]\n{"b":1e999,"a":3}\r\n\0x');
  const values = new JsonReader(64, new Set(['a'])).readAll(bytes, 1, bytes.length - 1);
  expect(toJson(values)).toBe('[[{"A":{"b":1}}],{"a":3}]');
});

test('short decimals round as JSON.parse rounds them', () =>
  fc.assert(
    fc.property(fc.integer(), fc.stringMatching(/^\d{1,12}$/), (whole, fraction) => {
      const text = `${whole}.${fraction}`;
      expect(JSON.parse(toJson(new JsonReader(1).read(text)))).toBe(JSON.parse(text));
    }),
    { numRuns: 5000 },
  ));

test('it reads nothing past its end, and refuses bytes that are not UTF-8 even in a field that is not wanted', () => {
  const reader = new JsonReader(64, new Set());
  const read = (bytes, end = bytes.length) => reader.readAll(bytes, 0, end);
  const whole = Buffer.from('{"a":"\\u0041","b":[true,12.5e1]}');
  read(whole);
  for (let end = 0; end < whole.length; end++) expect(() => read(whole, end)).toThrow(/not JSON/);
  expect(() => read(Buffer.from('{"a":"\xe4"}', 'latin1'))).toThrow(/position 5 is not UTF-8/);
});

test.each([
  ['9223372036854775808', /too large for a bigint/],
  ['['.repeat(100_000), /deeper than the limit of 64/],
  ['{"a":1} x', /unexpected x at position 8/],
])('%.20s is refused with the cause', (text, cause) => expect(() => new JsonReader(64).read(text)).toThrow(cause));

test.each([
  ['2030-01-31', '2030-01-31T00:00:00.0000000Z'],
  ['2030-01-31 08:15', '2030-01-31T08:15:00.0000000Z'],
  ['2030-01-31t08:15:09,123456789z', '2030-01-31T08:15:09.1234567Z'],
  ['2030-01-31T08:15:09.5+05:30', '2030-01-31T02:45:09.5000000Z'],
  ['0001-01-01T00:00:00', '0001-01-01T00:00:00.0000000Z'],
  ...['2030-02-30', '2030-01-31T24:01', '2030-01-31T08:15:61', '2030-01-31T08:15:09 pm', '31.01.2030', ''].map(
    (text) => [text, undefined],
  ),
])('the time %j is %s', (text, expected) => expect(parseDateTime(text)?.toString()).toBe(expected));
