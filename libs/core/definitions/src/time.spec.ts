import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isoParts } from '#core/base';
import { EventChecker } from './event-checker.js';
import { Clock, usualTime } from './time.js';

const digits = (max, length) => fc.nat(max).map((count) => String(count).padStart(length, '0'));
const almostTime = fc
  .tuple(
    fc.constantFrom('0000', '0001', '1000', '1900', '2024', '2030', '9999'),
    ...[13, 32, 24, 60, 61].map((max) => fc.oneof(digits(max, 2), fc.constantFrom('00', '02', '10', '29', '30', '31'))),
    fc.stringMatching(/^(\.[015]{0,8})?$/),
  )
  .map(
    ([year, month, day, hour, minute, second, rest]) => `${year}-${month}-${day}T${hour}:${minute}:${second}${rest}Z`,
  );

test('a usual time is spelt as it would be from its parts', () => {
  let usual = 0;
  fc.assert(
    fc.property(almostTime, (text) => {
      const spelt = usualTime(text);
      if (spelt === undefined) return;
      usual++;
      expect(spelt).toBe(new Clock().fromParts(isoParts(text)));
    }),
    { numRuns: 20_000 },
  );
  expect(usual).toBeGreaterThan(1000);
});

function timeOf(At, { arrival, ...terms } = {}) {
  const checker = new EventChecker({ properties: [{ name: 'At', dataType: 'DateTime' }], ...terms }, 1000);
  const { body, faults } = checker.admit({ At }, { arrivalMs: arrival && Date.parse(arrival) });
  return faults ? faults[0].message : JSON.parse(body).At;
}

test.each([
  ['2026-01-01T0:01:01Z', '2026-01-01T00:01:01Z'],
  ['2026W014T2400+01', '2026-01-01T23:00:00Z'],
  ['20260101', '2026-01-01T00:00:00Z', { timeZone: 'UTC' }],
  ['20260101', '1970-08-23T11:48:21Z', { timeZone: 'UTC', epochUnit: 'seconds' }],
])('%s is stored as %s', (text, stored, terms) => expect(timeOf(text, terms)).toBe(stored));

test.each([
  ['2026-10-25T02:30:00', '2026-10-25T00:30:02Z', '2026-10-25T00:30:00Z'],
  ['2026-10-25T02:30:00', '2026-10-25T01:29:50Z', '2026-10-25T01:30:00Z'],
  ['2026-10-25T02:30:00', '2026-12-01T00:00:00Z', '2026-10-25T01:30:00Z'],
  ['2026-10-25T02:30:00', undefined, '2026-10-25 02:30:00 occurs twice in Europe/Berlin. Add its offset.'],
  ['2026-03-29T02:30:00', '2026-03-29T01:30:02Z', '2026-03-29T01:30:00Z'],
  ['2026-03-29T02:30:00', '2026-03-29T00:30:02Z', '2026-03-29T00:30:00Z'],
  [
    '2026-03-29T02:30:00',
    '2026-04-01T00:00:00Z',
    '2026-03-29 02:30:00 does not exist in Europe/Berlin: the clocks skip it.',
  ],
])('%s in Berlin, arriving at %s, gives %s', (text, arrival, outcome) =>
  expect(timeOf(text, { timeZone: 'Europe/Berlin', arrival })).toBe(outcome),
);
