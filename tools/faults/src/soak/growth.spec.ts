import { expect, test } from 'vitest';
import { range } from '#testing';
import { growthOf } from './growth.js';

const STEADY = { liveMb: 40, residentMb: 120, openFiles: 30 };

test.each([
  ['a warm-up', (at) => ({ liveMb: 20 + Math.min(at, 20) }), []],
  ['a spike at the end', (at) => ({ residentMb: at > 55 ? 900 : 120 }), []],
  ['a sawtooth', (at) => ({ residentMb: 120 + (at % 4) * 30 }), []],
  ['a young generation that has swollen', (at) => ({ residentMb: at < 40 ? 120 : 157 }), []],
  ['a slow leak on the heap', (at) => ({ liveMb: 40 + at * 0.11 }), ['liveMb']],
  ['a leak beside the heap', (at) => ({ residentMb: 120 + at * 3 }), ['residentMb']],
  ['sockets that stay open', (at) => ({ openFiles: 30 + at }), ['openFiles']],
])('in %s, what grows is found', (_, change, growing) => {
  const growth = growthOf(range(60).map((at) => ({ ...STEADY, ...change(at) })));
  expect(growth.filter(({ isFlat }) => !isFlat).map(({ measure }) => measure)).toEqual(growing);
});

test('too few samples are not flat', () => {
  expect(growthOf([]).map(({ isFlat }) => isFlat)).toEqual([false, false, false]);
});
