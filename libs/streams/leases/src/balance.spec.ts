import fc from 'fast-check';
import { expect, test } from 'vitest';
import { groupBy } from '#core/base';
import { fairShare } from './balance.js';

const views = fc.integer({ min: 1, max: 9 }).chain((count) => {
  const workers = Array.from({ length: count }, (_, index) => `w${index}`);
  const owners = fc.array(fc.option(fc.constantFrom(...workers)), { minLength: 1, maxLength: 12 });
  return fc.array(owners, { minLength: 1, maxLength: 5 }).map((groups) => ({
    workers,
    tasks: groups.flatMap((group, groupId) => group.map((owner, task) => ({ groupId, task, owner }))),
  }));
});

const settle = (view) => ({
  ...view,
  tasks: view.workers.flatMap((owner) => fairShare(view, owner).map((task) => ({ ...task, owner }))),
});
const names = (tasks, withOwner) =>
  tasks.map(({ groupId, task, owner }) => `${groupId}/${task}${withOwner ? owner : ''}`).sort();

test('every task goes to one worker, and shares differ by one at most, in each group and over all', () => {
  fc.assert(
    fc.property(views, (view) => {
      const { tasks } = settle(view);
      expect(names(tasks)).toEqual(names(view.tasks));
      for (const some of [tasks, ...groupBy(tasks, ({ groupId }) => groupId).values()]) {
        const shares = view.workers.map((worker) => some.filter(({ owner }) => owner === worker).length);
        expect(Math.max(...shares) - Math.min(...shares)).toBeLessThanOrEqual(1);
      }
    }),
  );
});

test('an even split stays as it is, in whatever order it is listed', () => {
  fc.assert(
    fc.property(views, (view) => {
      const even = settle(view);
      const again = settle({ workers: even.workers.toReversed(), tasks: even.tasks.toReversed() });
      expect(names(again.tasks, true)).toEqual(names(even.tasks, true));
    }),
  );
});

test('no task moves while the shares are even, however they came about', () => {
  const isEven = (tasks, workers) => {
    const shares = workers.map((worker) => tasks.filter(({ owner }) => owner === worker).length);
    return Math.max(...shares) - Math.min(...shares) <= 1;
  };
  const owners = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 30 });
  fc.assert(
    fc.property(owners, (jobs) => {
      const view = { workers: ['a', 'b', 'c'], tasks: jobs.map((owner, groupId) => ({ groupId, task: 0, owner })) };
      fc.pre(isEven(view.tasks, view.workers));
      expect(names(settle(view).tasks, true)).toEqual(names(view.tasks, true));
    }),
  );
});

test('deleting one of many jobs moves one other at most', () => {
  const tasks = [...'abba'.repeat(25)].map((owner, groupId) => ({ groupId, task: 0, owner })).slice(1);
  const before = new Set(names(tasks, true));
  const after = names(settle({ workers: ['a', 'b'], tasks }).tasks, true);
  expect(after.filter((name) => !before.has(name)).length).toBeLessThanOrEqual(1);
});

test.each([
  ['a newcomer takes only its share', 'aabb', 'abc', 'aabc'],
  ['a newcomer that sorts first does the same', 'bbcc', 'abc', 'bbca'],
  ["a dead worker's task alone moves", 'aab-', 'ab', 'aabb'],
  ['a fifth worker stays idle', 'bcde', 'abcde', 'bcde'],
])('%s', (_, before, workers, after) => {
  const tasks = [...before].map((owner, task) => ({ groupId: 1, task, owner: owner === '-' ? null : owner }));
  const settled = settle({ workers: [...workers], tasks }).tasks.sort((a, b) => a.task - b.task);
  expect(settled.map(({ owner }) => owner).join('')).toBe(after);
});
