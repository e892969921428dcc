import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { seededRandom } from '#languages/js-sandbox';
import { changePoint, spikeAndDip } from './anomaly.js';
import { normalTail, quantile } from './statistics.js';

const SEEDS = Array.from({ length: 20 }, (_, seed) => seed);

/** Standard normal noise, on top of `level(index)`. */
function series(seed, length, level = () => 0) {
  const random = seededRandom(`${seed}`);
  const noise = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  return Array.from({ length }, (_, index) => level(index) + noise());
}

function spikesIn(values, mode, confidence) {
  const options = { confidence, historySize: 120, mode };
  const isAnomaly = (at) => spikeAndDip(values.slice(Math.max(0, at - 120), at), values[at], options).isAnomaly;
  return [...values.keys()].filter(isAnomaly);
}

function changesIn(values, confidence, historySize = 120) {
  const history = [];
  return [...values.keys()].filter((at) => {
    const { isAnomaly, memo } = changePoint(history.slice(-historySize), values[at], { confidence, historySize });
    history.push({ value: values[at], memo });
    return isAnomaly;
  });
}

describe('spikes and dips', () => {
  test.each([
    ['spikes', [200, 230]],
    ['dips', [300]],
    ['spikesanddips', [200, 230, 300]],
  ])('%s finds %j, though the first is huge', (mode, found) => {
    const planted = { 200: 1e6, 230: 8, 300: -8 };
    for (const seed of SEEDS) {
      const values = series(seed, 320, (at) => planted[at] ?? 0);
      expect(spikesIn(values, mode, 98).filter((at) => at in planted)).toEqual(found);
    }
  });

  test.each([80, 95, 99])('at confidence %i, about the remaining share of clean noise is flagged', (confidence) => {
    const share = spikesIn(series(1, 10_000), 'spikesanddips', confidence).length / 10_000;
    expect(share).toBeLessThan((1 - confidence / 100) * 1.25);
    expect(share).toBeGreaterThan((1 - confidence / 100) / 2);
  });

  test.each([1, 95, 100])('at confidence %i, a constant series is flagged only where it moves', (confidence) => {
    expect(spikesIn([...Array(200).fill(0.1), 0.2], 'spikesanddips', confidence)).toEqual([200]);
  });

  test.each(['spikes', 'dips'])('a constant series has no %s, however low the confidence', (mode) => {
    expect(spikesIn(Array(200).fill(0.1), mode, 1)).toEqual([]);
  });

  test('nothing is flagged before there is a history', () => {
    expect(spikesIn([1, 1, 1, 99], 'spikes', 80)).toEqual([]);
  });
});

describe('change points', () => {
  test.each([
    [120, 4, 10],
    [120, -2, 40],
    [20, 5, 10],
    [1000, 4, 10],
  ])('with a history of %i, a shift by %i deviations is reported once, within %i events', (size, shift, delay) => {
    const found = SEEDS.map((seed) => series(seed, 400, (at) => (at < 300 ? 0 : shift)))
      .map((values) => changesIn(values, 95, size).filter((at) => at >= 300))
      .filter((changes) => changes.length === 1 && changes[0] < 300 + delay);
    expect(found.length).toBeGreaterThanOrEqual(18);
  });

  test('a shift and the shift back are both reported', () => {
    const values = [...Array(100).fill(5), ...Array(50).fill(6), ...Array(100).fill(5)];
    expect(changesIn(values, 95).map((at) => Math.floor(at / 10) * 10)).toEqual([100, 150]);
  });

  test('a lone spike is no change', () => {
    expect(changesIn([...Array(200).fill(5), 1e9, ...Array(200).fill(5)], 1)).toEqual([]);
  });

  test.each([
    [80, 120],
    [95, 120],
    [95, 20],
  ])('at confidence %i, few histories of %i events of clean noise raise an alarm', (confidence, size) => {
    const histories = 40_000 / size;
    expect(changesIn(series(2, 40_000), confidence, size).length / histories).toBeLessThan(1 - confidence / 100);
  });
});

test('scores are numbers, however large the values', () => {
  const number = fc.double({ noNaN: true, noDefaultInfinity: true });
  const options = { confidence: 95, historySize: 10, mode: 'spikesanddips' };
  fc.assert(
    fc.property(fc.array(number, { minLength: 10, maxLength: 10 }), number, (history, value) => {
      const events = history.map((value) => ({ value, memo: 0 }));
      const { score } = spikeAndDip(history, value, options);
      expect([score >= 0 && score <= 1, Number.isFinite(changePoint(events, value, options).score)]).toEqual([
        true,
        true,
      ]);
    }),
    { numRuns: 1000 },
  );
});

test('a quantile is what sorting gives', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(9), { minLength: 1 }), fc.constantFrom(0, 0.25, 0.5, 1), (values, share) => {
      expect(quantile([...values], share)).toBe(values.toSorted()[Math.round(share * (values.length - 1))]);
    }),
    { numRuns: 1000 },
  );
});

test.each([
  [0, 0.5],
  [1.959964, 0.025],
  [-1, 0.8413447],
])('the normal tail beyond %d is %d', (z, tail) => {
  expect(normalTail(z)).toBeCloseTo(tail, 6);
});
