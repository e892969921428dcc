import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Chores } from './chores.js';

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

/** Each round gives the next of `results`, or throws it. */
function started(...results) {
  const [times, warnings, subscribers] = [[], [], {}];
  const chores = new Chores(
    { listen: (channel, subscriber) => (subscribers[channel] = subscriber) },
    { warn: (message) => warnings.push(message) },
  );
  const wake = chores.repeat({
    purpose: 'tidy up',
    everyMs: 1000,
    channel: 'mess',
    async round() {
      times.push(Date.now());
      const result = results.shift();
      if (result instanceof Error) throw result;
      return result;
    },
  });
  return { chores, wake, times, warnings, subscriber: subscribers.mess };
}

test('a round follows each wait, and at once if there is more to do', async () => {
  const { times } = started(true, true);
  await vi.advanceTimersByTimeAsync(2500);
  expect(times).toEqual([1000, 1000, 1000, 2000]);
});

test('news, a new connection and the chore itself each end the wait', async () => {
  const { times, subscriber, wake } = started();
  for (const notify of [subscriber.onListening, subscriber.onNews, wake]) {
    await vi.advanceTimersByTimeAsync(10);
    notify();
  }
  await vi.advanceTimersByTimeAsync(10);
  expect(times).toEqual([10, 20, 30]);
});

test('failures back off, and each run of them is logged once', async () => {
  const { times, warnings } = started(new Error('first'), new Error('second'), false, new Error('third'));
  await vi.advanceTimersByTimeAsync(2400);
  expect(times).toEqual([1000, 1100, 1300, 2300, 2400]);
  expect(warnings).toEqual(['Cannot tidy up: first', 'Cannot tidy up: third']);
});

test('no round begins after the close', async () => {
  const { chores, times, wake } = started();
  chores.onModuleDestroy();
  wake();
  await vi.advanceTimersByTimeAsync(5000);
  expect([times, vi.getTimerCount()]).toEqual([[], 0]);
});
