import { expect, test } from 'vitest';
import { Traffic } from './traffic.js';

function after(eventsASecond, quietMs = 0) {
  const traffic = new Traffic();
  for (let ms = 0; ms <= 10_000; ms += 10) traffic.note(eventsASecond / 100, ms);
  if (quietMs > 0) traffic.note(1, 10_000 + quietMs);
  return traffic.waitMs;
}

test.each([
  [100, 0, 0],
  [900, 0, 0],
  [2000, 0, 8],
  [3000, 0, 64],
  [5000, 0, 500],
  [25_000, 0, 100],
  [1_000_000, 2000, 0],
])('after %d events a second and then %d ms of quiet, a fetch waits %d ms', (rate, quietMs, waitMs) =>
  expect(after(rate, quietMs)).toBeCloseTo(waitMs, -0.5),
);

test('a backlog is no traffic, but what has gathered is', () => {
  const traffic = new Traffic();
  traffic.note(100_000, 1000, true);
  traffic.note(1, 1010);
  expect(traffic.waitMs).toBe(0);
  traffic.note(5000, 2010);
  traffic.note(12_000, 2500, true);
  traffic.note(500, 2510);
  expect(traffic.waitMs).toBe(100);
});
