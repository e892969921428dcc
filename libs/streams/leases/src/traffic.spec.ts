import { expect, test } from 'vitest';
import { Traffic } from './traffic.js';

function after(eventsASecond, quietMs = 0) {
  const traffic = new Traffic();
  for (let ms = 0; ms <= 10_000; ms += 10) traffic.note(eventsASecond / 100, ms);
  traffic.note(1, 10_000 + quietMs);
  return traffic.waitMs;
}

test.each([
  [100, 0, 0],
  [900, 0, 0],
  [3000, 0, 50],
  [1_000_000, 0, 100],
  [1_000_000, 2000, 0],
])('after %d events a second and then %d ms of quiet, a fetch waits %d ms', (rate, quietMs, waitMs) =>
  expect(after(rate, quietMs)).toBeCloseTo(waitMs, -0.5),
);
