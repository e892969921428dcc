import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { retry, Wakeup, withinMs } from './waiting.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('news that comes between two waits ends the next one, and that one alone', async () => {
  const wakeup = new Wakeup();
  wakeup.notify();
  wakeup.notify();
  await wakeup.wait(Infinity);
  const second = withinMs(1000, wakeup.wait(Infinity));
  await vi.advanceTimersByTimeAsync(1000);
  expect(await second).toBe(false);
});

test('retry backs off up to its bound, and ends with the last failure once aborted', async () => {
  const stop = new AbortController();
  const [start, calls] = [Date.now(), []];
  const failing = async () => Promise.reject(new Error(`failure ${calls.push(Date.now() - start)}`));
  const result = retry(failing, { signal: stop.signal, maxBackoffMs: 400 }).catch(({ message }) => message);
  await vi.advanceTimersByTimeAsync(1200);
  stop.abort();
  expect(calls).toEqual([0, 100, 300, 700, 1100]);
  expect(await result).toBe('failure 5');
});
