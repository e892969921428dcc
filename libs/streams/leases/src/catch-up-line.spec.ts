import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { range } from '#testing';
import { CatchUpLine } from './catch-up-line.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

async function lineOf(count) {
  const line = new CatchUpLine();
  const tasks = range(count).map(() => ({ stop: new AbortController() }));
  for (const task of tasks) void line.enter(task.stop.signal).then((place) => (task.place = place));
  const inPlaceAfter = async (ms) => {
    await vi.advanceTimersByTimeAsync(ms);
    return range(count).filter((at) => tasks[at].place?.signal.aborted === false);
  };
  return { line, tasks, inPlaceAfter };
}

test('four tasks have a place, and the next gets one that is given up', async () => {
  const { line, tasks, inPlaceAfter } = await lineOf(6);
  expect([await inPlaceAfter(0), line.hasRoom]).toEqual([[0, 1, 2, 3], false]);
  tasks[1].place.abort();
  expect(await inPlaceAfter(0)).toEqual([0, 2, 3, 4]);
});

test('tasks that are stuck lose their places to those that wait', async () => {
  const { inPlaceAfter } = await lineOf(8);
  expect(await inPlaceAfter(4999)).toEqual([0, 1, 2, 3]);
  expect(await inPlaceAfter(1)).toEqual([4, 5, 6, 7]);
});

test('a place lasts while nobody waits', async () => {
  const { line, inPlaceAfter } = await lineOf(3);
  expect([await inPlaceAfter(60_000), line.hasRoom]).toEqual([[0, 1, 2], true]);
});

test('a task that stops does not wait for a place, and keeps none', async () => {
  const { tasks, inPlaceAfter } = await lineOf(6);
  tasks[4].stop.abort();
  await inPlaceAfter(0);
  expect(tasks[4].place.signal.aborted).toBe(true);
  tasks[0].stop.abort();
  expect(await inPlaceAfter(0)).toEqual([1, 2, 3, 5]);
});
