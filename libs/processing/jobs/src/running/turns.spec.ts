import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { range } from '#testing';
import { nextTurnAfter, TURN_MS } from './turns.js';

async function turnsBetweenRounds(workedMs) {
  let turns = 0;
  const tasks = Promise.all(range(5).map(() => nextTurnAfter(workedMs).then(() => turns++)));
  const seen = [];
  while (turns < 5) seen.push((await setImmediate(), turns));
  await tasks;
  return seen.filter(Boolean);
}

test('the event loop goes round between long turns', async () => {
  expect(await turnsBetweenRounds(TURN_MS)).toEqual([1, 2, 3, 4, 5]);
});

test('brief turns wait for no other', async () => {
  expect(await turnsBetweenRounds(0)).toEqual([5]);
});
