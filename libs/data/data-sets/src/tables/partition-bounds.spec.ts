import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY_MS } from '#core/base';
import { holds, newBounds } from './partition-bounds.js';

const NOW_MS = Date.parse('2030-01-31T08:00:00Z');
const dayOf = (ms) => (Number.isFinite(ms) ? new Date(ms).toISOString().slice(0, 10) : ms);

test.each([
  ['2030-01-31', null, '2030-01-14', '2030-02-11'],
  ['2030-01-31', 90, '2030-01-28', '2030-02-04'],
  ['2030-01-31', 30, '2030-01-31', '2030-02-01'],
  ['2030-01-31', 0.001, '2030-01-31', '2030-02-01'],
  ['2029-01-31', 30, '2029-01-29', '2029-02-05'],
  ['2000-01-01', 30, '1999-11-29', '2000-11-27'],
  ['0001-01-01', 30, -Infinity, '1970-01-05'],
])('%s with a retention of %s days lies from %s until %s', (day, retentionDays, from, until) => {
  const { fromMs, untilMs } = newBounds(Date.parse(day), [], NOW_MS, retentionDays);
  expect([dayOf(fromMs), dayOf(untilMs)]).toEqual([from, until]);
});

test('whatever the clocks say, partitions are whole days that never overlap, and the present has a narrow one', () => {
  const distanceMs = fc.tuple(fc.double({ min: -1, max: 1, noNaN: true }), fc.constantFrom(100, 3000, 700_000));
  const step = fc.tuple(distanceMs, fc.constantFrom(null, 5, 90));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 200, size: 'max' }), (steps) => {
      const all = [];
      for (const [[share, days], retentionDays] of [...steps, [[0, 0], null]]) {
        const timeMs = NOW_MS + Math.round(share * days * DAY_MS);
        if (!all.some((bounds) => holds(bounds, timeMs))) all.push(newBounds(timeMs, all, NOW_MS, retentionDays));
        expect(all.filter((bounds) => holds(bounds, timeMs))).toHaveLength(1);
      }
      all.sort((a, b) => a.fromMs - b.fromMs);
      expect(all.filter(({ fromMs }, place) => fromMs < all[place - 1]?.untilMs)).toEqual([]);
      expect(all.flatMap(Object.values).filter((ms) => Number.isFinite(ms) && ms % DAY_MS !== 0)).toEqual([]);
      const present = all.find((bounds) => holds(bounds, NOW_MS));
      expect(present.untilMs - present.fromMs).toBeLessThanOrEqual(28 * DAY_MS);
    }),
    { numRuns: 30 },
  );
});
