import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { range } from '#testing';
import { deviceRecord } from './testing/memory-log.js';
import { MemoryStore } from './testing/memory-store.js';
import { Simulation } from './testing/simulation.js';
import { testStoreContract } from './testing/store-contract.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

describe("the simulation's store", () => {
  testStoreContract(() => {
    const store = new MemoryStore();
    store.addGroup([[0]]);
    return { store, kind: 'test' };
  });
});

/** Answers each event with how many its device has sent, so a loss or a repeat shows in the commands. */
const counter = {
  processEvents({ state, sendCommand }, events) {
    for (const { deviceId } of events) {
      state.set(deviceId, (state.get(deviceId) ?? 0) + 1);
      sendCommand(deviceId, String(state.get(deviceId)));
    }
  },
};
const LAYOUT = [[0], [1], [2], [3], [4, 5], [6, 7]];

async function runThenHeal(seed, store) {
  const world = new Simulation(counter, { seed, store, batches: { first: 2, most: 8, fetches: 2 } });
  // Tasks are then often behind, and run ahead of their checkpoints.
  world.log.mostAFetch = 2;
  const below = (count) => Math.floor(world.random() * count);
  world.store.addGroup(LAYOUT);
  world.lossRate = 0.05;
  const faults = [
    (worker) => world.kill(worker),
    (worker) => world.stop(worker),
    (worker) => world.freeze(worker, below(20_000)),
    () => world.startWorker(),
    () => world.startWorker(),
  ];
  for (let step = 0; step < 400; step++) {
    const partition = below(8);
    for (let count = below(4); count > 0; count--) world.log.append(partition, deviceRecord(`d${partition}`, {}));
    if (world.workers.length === 0) world.startWorker();
    if (below(15) === 0) faults[below(faults.length)](world.workers[below(world.workers.length)]);
    await world.run(below(300));
  }
  world.lossRate = 0;
  world.startWorker();
  await world.run(40_000);

  const answers = (partition) =>
    world.store.commands.filter(({ deviceId }) => deviceId === `d${partition}`).map(({ body }) => Number(body));
  const shares = world.workers.map(({ id }) => world.owners.filter((owner) => owner === id).length);
  const epochs = () => world.store.tasks.map(({ epoch }) => epoch).join();
  const before = epochs();
  await world.run(20_000);
  return {
    miscounted: range(8).filter(
      (partition) =>
        answers(partition).join() !== world.log.partitions[partition].map(({ offset }) => offset + 1).join(),
    ),
    unowned: world.owners.filter((owner) => owner === null).length,
    isEven: Math.max(...shares) - Math.min(...shares) <= 1,
    isAtRest: epochs() === before,
  };
}

test.each(range(60))('through kills, freezes and lost replies, each event counts once (seed %i)', async (seed) => {
  expect(await runThenHeal(seed)).toEqual({ miscounted: [], unowned: 0, isEven: true, isAtRest: true });
});

test('the audit finds the damage when the store does not fence', async () => {
  class Unfenced extends MemoryStore {
    async commit({ groupId, task }, checkpoint) {
      this.apply(
        this.tasks.find((row) => row.groupId === groupId && row.task === task),
        checkpoint,
      );
      return true;
    }
  }
  expect((await runThenHeal(1, new Unfenced())).miscounted).not.toEqual([]);
});

test.each([
  ['kill', 15_000],
  ['stop', 2000],
])('after a %s, its tasks have moved within %i ms', async (fault, ms) => {
  for (const seed of range(20)) {
    const world = new Simulation(counter, { seed });
    world.store.addGroup(LAYOUT);
    const [leaver, stayer] = [world.startWorker(), world.startWorker()];
    await world.run(5000 + world.random() * 2000);
    expect(world.owners).toContain(leaver.id);
    world[fault](leaver);
    await world.run(ms);
    expect(world.owners).toEqual(LAYOUT.map(() => stayer.id));
    vi.clearAllTimers();
  }
});

test('a worker that is cut off stops its processors by itself', async () => {
  const close = vi.fn();
  const world = new Simulation({ ...counter, close });
  world.store.addGroup([[0]]);
  const worker = world.startWorker();
  await world.run(1000);
  world.freeze(worker, Infinity);
  await world.run(10_000);
  expect(close.mock.calls.map(([context, reason]) => [context.signal.aborted, reason])).toEqual([[true, 'lost']]);
});
