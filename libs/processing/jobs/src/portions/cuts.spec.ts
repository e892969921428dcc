import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cutsBetween, eventsBetween } from './cuts.js';

const EVENTS = 10;
/** Bursts and silences of very different lengths. */
const arrivals = fc
  .array(fc.oneof({ arbitrary: fc.nat(2), weight: 8 }, fc.nat(5000), fc.nat(1e9)), { maxLength: 150, size: 'max' })
  .map((gaps) => gaps.map((_, index) => gaps.slice(0, index + 1).reduce((a, b) => a + b)));

test('cuts cover the log in order, and only a single millisecond makes a portion too large', () =>
  fc.assert(
    fc.asyncProperty(fc.array(arrivals, { minLength: 1, maxLength: 3 }), async (logs) => {
      const offsetsAt = (ms) => logs.map((times) => times.filter((time) => time < ms).length);
      const cutAt = (ms) => ({ ms, offsets: offsetsAt(ms) });
      const end = cutAt(Math.max(0, ...logs.flat()) + 1);
      let last = cutAt(0);
      for await (const cut of cutsBetween(last, end, EVENTS, async (ms) => offsetsAt(ms))) {
        expect(cut).toEqual(cutAt(cut.ms));
        expect(eventsBetween(last.offsets, cut.offsets)).toBeGreaterThan(0);
        if (eventsBetween(last.offsets, cut.offsets) > 2 * EVENTS) expect(offsetsAt(cut.ms - 1)).toEqual(last.offsets);
        last = cut;
      }
      expect(last.offsets).toEqual(end.offsets);
    }),
  ));
