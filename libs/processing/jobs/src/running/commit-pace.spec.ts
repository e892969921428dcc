import { expect, test } from 'vitest';
import { range } from '#testing';
import { CommitPace } from './commit-pace.js';

test.each([
  ['a small state', 1, 5, 500],
  ['a large state', 1, 80, 2000],
  ['a huge state', 1, 2000, 5000],
  ['many small states', 16, 5, 2000],
  ['very many', 400, 5, 5000],
])('with %s, checkpoints settle at their pace', (_, tasks, savingMs, everyMs) => {
  const pace = new CommitPace();
  const dueAt = range(tasks).fill(0);
  let waitMs;
  for (let round = 0; round < 5 * tasks; round++) {
    const task = dueAt.indexOf(Math.min(...dueAt));
    dueAt[task] += waitMs = pace.waitAfter(savingMs, dueAt[task]);
  }
  expect(waitMs).toBe(everyMs);
});
