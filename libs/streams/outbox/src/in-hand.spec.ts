import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { InHand, LARGE_BYTES } from './in-hand.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function overfull() {
  const inHand = new InHand();
  inHand.add(1, Buffer.allocUnsafe(20 * 1024 * 1024));
  const [small, large] = [vi.fn(), vi.fn()];
  void inHand.room(LARGE_BYTES).then(large);
  void inHand.room(100).then(small);
  return { inHand, small, large };
}

test('a large batch waits until others have left, and a small one does not', async () => {
  const { inHand, small, large } = overfull();
  await vi.advanceTimersByTimeAsync(500);
  expect([small.mock.calls.length, large.mock.calls.length]).toEqual([1, 0]);
  inHand.remove([1]);
  await vi.advanceTimersByTimeAsync(0);
  expect(large).toHaveBeenCalled();
});

test('a destination that is away does not stop the checkpoints', async () => {
  const { large } = overfull();
  await vi.advanceTimersByTimeAsync(1000);
  expect(large).toHaveBeenCalled();
});
