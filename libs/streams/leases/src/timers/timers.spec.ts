import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { range } from '#testing';
import { deviceRecord } from '../testing/memory-log.js';
import { Simulation } from '../testing/simulation.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Answers each event, and says when a device has been silent for as long as its last event asked. */
const watchdog = {
  processEvents({ timers, sendCommand }, events) {
    for (const event of events) {
      const { seconds } = event.json();
      sendCommand(event.deviceId, `event ${event.offset}`);
      if (seconds) timers.set(event.deviceId, seconds);
      else timers.cancel(event.deviceId);
    }
  },
  processTimer: ({ sendCommand }, { key, time }) => sendCommand(key, `timer ${time.getTime()}`),
};

function worldOf(processor, { position, ...options } = {}) {
  const world = new Simulation(processor, options);
  world.store.addGroup([[0]], position);
  return Object.assign(world, {
    send: (deviceId, seconds, arrivalMs = Date.now()) =>
      world.log.append(0, deviceRecord(deviceId, { seconds }, { arrivalMs })),
    said: () => world.store.commands.map(({ deviceId, body }) => `${deviceId} ${body}`),
  });
}

/** This is what the watchdog says if it gets one event at a time, and nothing fails. */
function expected(records) {
  const said = [];
  const due = new Map();
  const pass = (untilMs) => {
    for (const [id, dueMs] of [...due].sort((a, b) => a[1] - b[1]))
      if (dueMs <= untilMs && due.delete(id)) said.push(`${id} timer ${dueMs}`);
  };
  for (const { key, body, offset, arrivalMs } of records) {
    pass(arrivalMs);
    const { seconds } = JSON.parse(body);
    said.push(`${key} event ${offset}`);
    if (seconds) due.set(String(key), arrivalMs + Math.round(seconds * 1000));
    else due.delete(String(key));
  }
  pass(Infinity);
  return said;
}

test.each(range(20))(
  'through kills, freezes and backlogs, each fires once and in its place (seed %i)',
  async (seed) => {
    const world = worldOf(watchdog, { seed, batches: { first: 2, most: 64, fetches: 2 } });
    const below = (count) => Math.floor(world.random() * count);
    world.log.mostAFetch = 1 + below(30);
    world.lossRate = 0.05;
    const faults = [
      (worker) => world.kill(worker),
      (worker) => world.stop(worker),
      (worker) => world.freeze(worker, below(20_000)),
      () => world.startWorker(),
    ];
    for (let step = 0; step < 200; step++) {
      const device = below(5);
      // No two devices' timers share a millisecond.
      world.send(`d${device}`, below(6) === 0 ? 0 : 1 + below(4) + device / 1000);
      if (world.workers.length === 0) world.startWorker();
      if (below(20) === 0) faults[below(faults.length)](world.workers[below(world.workers.length)]);
      await world.run(10 * below(120));
    }
    world.lossRate = 0;
    world.startWorker();
    await world.run(60_000);
    expect(world.said()).toEqual(expected(world.log.partitions[0]));
    expect(world.store.tasks[0].state.size).toBe(0);
  },
);

test.each([0.2, 5, 600])('one of %d s fires within a second of its time, with no further event', async (seconds) => {
  const world = worldOf(watchdog);
  world.startWorker();
  await world.run(1000);
  const dueMs = Date.now() + seconds * 1000;
  world.send('a', seconds);
  await world.run(seconds * 1000);
  expect(world.said()).toEqual(['a event 0']);
  await world.run(1000);
  expect(world.store.commands[1]).toMatchObject({ deviceId: 'a', cause: { offset: 0, arrivalMs: dueMs } });
});

test('none fires while an earlier event may be unread', async () => {
  const world = worldOf(watchdog);
  world.startWorker();
  world.send('a', 5);
  await world.run(1000);
  // The reader does not hear of this one, which cancels the timer.
  world.log.partitions[0].push(deviceRecord('a', {}, { offset: 1 }));
  await world.run(20_000);
  world.send('b', 0);
  await world.run(1000);
  expect(world.said()).toEqual(['a event 0', 'a event 1', 'b event 2']);
});

test("history's timers are muted, with those that they set, until a live event sets them anew", async () => {
  const processTimer = ({ sendCommand, timers }, { key }) => {
    sendCommand(key, 'timer');
    timers.set(key, 10);
  };
  const world = worldOf({ ...watchdog, processTimer }, { position: { liveFrom: 2 } });
  for (const id of ['old', 'both']) world.send(id, 10, Date.now() - 15_000);
  world.send('both', 2);
  world.startWorker();
  await world.run(8000);
  expect(world.said()).toEqual(['both event 2', 'both timer']);
  expect(world.store.withheld).toBe(5);
});

test('one that fails saves nothing, blames no event, and fires once it works', async () => {
  let isBroken = true;
  const processTimer = (context, timer) => {
    watchdog.processTimer(context, timer);
    context.timers.cancel('b');
    if (isBroken) throw new TypeError('it broke');
  };
  const world = worldOf({ ...watchdog, processTimer });
  const startMs = Date.now() - 60_000;
  world.send('a', 2, startMs);
  world.send('c', 0, startMs + 5000);
  world.startWorker();
  await world.run(40_000);
  expect(world.store.tasks[0].problem).toBe('A timer fails, and is tried again: it broke');
  expect(world.said()).toEqual(['a event 0']);
  isBroken = false;
  await world.run(5000);
  expect(world.said()).toEqual(['a event 0', `a timer ${startMs + 2000}`, 'c event 1']);
  expect(world.store.deadLetters).toEqual([]);
});

test('one that `open` sets runs in a partition that never had an event', async () => {
  const open = ({ timers }) => timers.get('tick') ?? timers.set('tick', 30);
  const world = worldOf({ ...watchdog, open });
  const first = world.startWorker();
  await world.run(5000);
  world.kill(first);
  world.startWorker();
  await world.run(27_000);
  expect(world.said()).toEqual([expect.stringContaining('tick timer')]);
});
