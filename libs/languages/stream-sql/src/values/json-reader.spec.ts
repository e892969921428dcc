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

test('it agrees with JSON.parse on what is JSON and what that holds', () => {
  const whole = new JsonReader(1000);
  fc.assert(
    fc.property(fc.oneof(fc.json(), fc.json({ stringUnit: 'binary' }), damage(fc.json())), (text) => {
      const [ours, theirs] = [outcomeOf(() => toJson(whole.read(text))), outcomeOf(() => text)];
      fc.pre(ours !== 'out of range');
      expect(ours).toEqual(theirs);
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
