import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { range } from '#testing';
import { Backlog } from './backlog.js';
import { ReadAllowance } from './read-allowance.js';

const [KB, MB] = [1024, 1024 * 1024];

/** Tasks whose logs have no end, and give what is asked for, or else one whole batch. */
function tasksBehind(count, batchBytes = KB, fetches = 1) {
  const allowance = new ReadAllowance();
  const tasks = range(count).map((partition) => {
    const task = { stop: new AbortController(), heldBytes: 0 };
    const read = async (asked) => {
      const bytes = Math.max(asked, batchBytes);
      task.heldBytes += bytes;
      return [{ stream: 's', partition, records: [], batches: [], nextOffset: 1, bytes, isBehind: true }];
    };
    const hooks = { signal: task.stop.signal, onSlices() {}, onHealth: async () => {} };
    return Object.assign(task, { backlog: new Backlog({ read, close() {} }, hooks, allowance, fetches) });
  });
  /** Each takes what it has, and then gets the time to fetch. */
  const round = async (some = tasks) => {
    const taken = some.map((task) => {
      const bytes = task.backlog.takeSlice()?.bytes ?? 0;
      task.heldBytes -= bytes;
      return bytes;
    });
    await setImmediate();
    return taken;
  };
  return { tasks, round, held: () => tasks.reduce((sum, { heldBytes }) => sum + heldBytes, 0) };
}

test.each([
  [1, 4095 * KB],
  [3, 2047 * KB],
  [16, 512 * KB],
  [64, 128 * KB],
])('each of %i tasks that are behind fetches %i bytes ahead', async (count, bytes) => {
  const { round, held } = tasksBehind(count);
  await setImmediate();
  expect(held()).toBe(count * 127 * KB);
  for (let done = 0; done < 3; done++) await round();
  expect(held()).toBe(count * bytes);
});

test.each([
  [4, 2 * 2047 * KB],
  [16, 1024 * KB],
])('each of %i tasks that join two fetches holds %i bytes', async (count, bytes) => {
  const { round, held } = tasksBehind(count, KB, 2);
  for (let done = 0; done < 12; done++) await round();
  expect(held()).toBe(count * bytes);
});

test('very many fetch nothing ahead, and each still gets its events', async () => {
  const { round, held } = tasksBehind(200, MB);
  await setImmediate();
  expect([await round(), held()]).toEqual([range(200).map(() => MB), 0]);
  await round();
  expect(await round()).toEqual(range(200).map(() => MB));
});

test('the shares of tasks that have stopped go to the others', async () => {
  const { tasks, round } = tasksBehind(200);
  await setImmediate();
  for (const { stop } of tasks.slice(1)) stop.abort();
  for (let done = 0; done < 2; done++) await round([tasks[0]]);
  expect(tasks[0].heldBytes).toBe(4095 * KB);
});

test('among very many, a task that wants to look ahead can', async () => {
  const { tasks, round } = tasksBehind(200);
  await setImmediate();
  await round();
  tasks[0].backlog.want();
  await setImmediate();
  expect(tasks.slice(0, 2).map(({ heldBytes }) => heldBytes)).toEqual([127 * KB, 0]);
});
