import { expect, test } from 'vitest';
import { range } from '#testing';
import { ConnectGathering } from './connect-gathering.js';

test('CONNECTs wait together in a rush, and at no other time', () => {
  const gathering = new ConnectGathering();
  const waitsAt = (nowMs, count) => range(count).map(() => gathering.join(nowMs));
  expect(waitsAt(1000, 10).filter(Boolean)).toEqual([]);
  const [first, second] = waitsAt(1050, 2);
  expect(first).toBeInstanceOf(Promise);
  expect(second).toBe(first);
  const [next] = waitsAt(1110, 1);
  expect(next).toBeInstanceOf(Promise);
  expect(next).not.toBe(first);
  expect(waitsAt(1220, 1)).toEqual([undefined]);
});
