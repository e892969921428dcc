import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Clock, isoParts, usualTime } from './time.js';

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
