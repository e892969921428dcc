import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Room } from './room.js';

test.each([
  ['those that fit are let in', [6, 4, 1], [], [true, true, 'waits']],
  ['a small one does not pass a large one', [6, 5, 1], [], [true, 'waits', 'waits']],
  ['what is given back goes to the next', [6, 5, 5, 1], [0], [true, true, true, 'waits']],
  ['one that stops waiting blocks nobody, and gives nothing back', [6, 5, 4, 1], [1], [true, false, true, 'waits']],
])('%s', async (_, amounts, leaving, expected) => {
  const room = new Room(10);
  const [stops, outcomes] = [amounts.map(() => new AbortController()), amounts.map(() => 'waits')];
  amounts.forEach((amount, at) => void room.take(amount, stops[at].signal).then((isIn) => (outcomes[at] = isIn)));
  for (const at of leaving) stops[at].abort();
  await setImmediate();
  expect(outcomes).toEqual(expected);
});

test('one that has left already takes nothing', async () => {
  const room = new Room(10);
  expect(await room.take(10, AbortSignal.abort())).toBe(false);
  expect(await room.take(10, new AbortController().signal)).toBe(true);
});
