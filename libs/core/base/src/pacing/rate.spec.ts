import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Rate, Rates } from './rate.js';

test("a second's worth goes at once, and rest earns no more than that", () => {
  const rate = new Rate(10);
  expect([rate.spend(10, 0), rate.spend(1, 0), rate.spend(4, 0)]).toEqual([0, 100, 500]);
  expect([rate.spend(10, 60_000), rate.spend(1, 60_000)]).toEqual([0, 100]);
});

test('one who waits as told never gets ahead of the rate', () =>
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 1000 }), fc.array(fc.nat(500)), (perSecond, counts) => {
      const rate = new Rate(perSecond);
      let [nowMs, spent] = [0, 0];
      for (const count of counts) {
        nowMs += rate.spend(count, nowMs);
        spent += count;
        expect(nowMs).toBeCloseTo(Math.max(0, (spent / perSecond - 1) * 1000), 3);
      }
    }),
  ));

test('one who is turned away owes nothing more, and others are not affected', () => {
  const rates = new Rates(1);
  const spend = (key, nowMs) => rates.spend(key, 1, nowMs, 1000);
  expect([0, 0, 0, 0, 0].map((nowMs) => spend('noisy', nowMs))).toEqual([0, 1000, 2000, Infinity, Infinity]);
  expect([spend('quiet', 0), spend('noisy', 3000), rates.size]).toEqual([0, 0, 1]);
});
