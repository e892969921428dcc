import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { emittedHeaders } from '#events';
import { pause } from '#pacing';
import { range } from '#testing';
import { DeadlineError } from './task-handler.js';
import { deviceRecord } from './testing/memory-log.js';
import { seededRandom, Simulation } from './testing/simulation.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Notes each event in its state, in place, before `check` may throw. */
function worldWith(check, { layout = [[0]], position, ...more } = {}) {
  const processor = {
    open: ({ state }) => state.has('seen') || state.set('seen', []),
    processEvents(context, events) {
      for (const event of events) {
        context.state.get('seen').push(event.offset);
        context.sendCommand(event.deviceId, String(event.offset));
        check(event);
      }
    },
    ...more,
  };
  const world = new Simulation(processor);
  world.store.addGroup(layout, position);
  world.startWorker();
  const [task] = world.store.tasks;
  return Object.assign(world, {
    task,
    send: (deviceId, body = {}, partition = 0) => world.log.append(partition, deviceRecord(deviceId, body)),
    result: () => ({
      seen: JSON.parse(task.state.get('seen').subarray(1)),
      commands: world.store.commands.map(({ body }) => Number(body)),
      dead: world.store.deadLetters.map(({ record }) => record.offset),
    }),
  });
}

const throwIf = (condition, more) => {
  if (condition) throw Object.assign(new Error('it broke'), more);
};
const processed = (offsets, dead = []) => ({ seen: offsets, commands: offsets, dead });

test.each([[[0]], [[99]], [[13, 14, 70]], [range(100)]])(
  'of 100 events, those at %j become dead letters and leave no trace',
  async (bad) => {
    const world = worldWith(({ offset }) => throwIf(bad.includes(offset)));
    for (let count = 0; count < 100; count++) world.send('a');
    await world.run(30_000);
    expect(world.result()).toEqual(
      processed(
        range(100).filter((offset) => !bad.includes(offset)),
        bad,
      ),
    );
    expect(world.store.deadLetters[0].reason).toBe('it broke');
    expect(world.task.positions[0].offset).toBe(100);
  },
);

test('a batch that fails four times is still processed whole, and processError hears of each', async () => {
  let tries = 0;
  const processError = vi.fn();
  const world = worldWith(({ offset }) => throwIf(offset === 1 && ++tries < 5), { processError });
  for (const device of 'abc') world.send(device);
  await world.run(10_000);
  expect(world.result()).toEqual(processed([0, 1, 2]));
  expect(processError).toHaveBeenCalledTimes(4);
});

test.each([
  ['a retryable error', 'a', { retryable: true }, /^it broke$/],
  ['failures from several devices', 'abcabc', {}, /outage: it broke/],
])('%s make the partition wait and say why, and nothing is lost', async (_, devices, flags, problem) => {
  let isDown = true;
  const world = worldWith(() => throwIf(isDown, flags));
  for (const device of devices) world.send(device);
  await world.run(600_000);
  expect([world.result(), world.task.problem]).toEqual([processed([]), expect.stringMatching(problem)]);
  isDown = false;
  await world.run(10_000);
  expect([world.result(), world.task.problem]).toEqual([processed(range(devices.length)), null]);
});

test('a bad event at the head of an outage holds up nothing once that is over', async () => {
  let isDown = true;
  const world = worldWith(({ offset }) => throwIf(isDown || offset === 0));
  for (const device of 'abcdef') world.send(device);
  await world.run(120_000);
  isDown = false;
  await world.run(20_000);
  expect(world.result()).toEqual(processed([1, 2, 3, 4, 5], [0]));
});

test('an outage that begins after bad events of the same batch makes no more dead letters', async () => {
  let upAtMs;
  const world = worldWith(({ offset }) => {
    if (offset === 20) upAtMs ??= Date.now() + 60_000;
    throwIf(offset < 2 || Date.now() < upAtMs);
  });
  for (const index of range(50)) world.send(`d${index % 5}`);
  await world.run(120_000);
  expect(world.result()).toEqual(processed(range(50).slice(2), [0, 1]));
});

test.each([1, 2, 4])(
  'an outage in the live traffic of 12 devices on %i partitions makes no dead letter',
  async (partitions) => {
    let isDown = false;
    const world = worldWith(() => throwIf(isDown), { layout: range(partitions).map((partition) => [partition]) });
    for (const tick of range(480)) {
      isDown = tick >= 100 && tick < 300;
      world.send(`d${tick % 12}`, {}, tick % partitions);
      await world.run(83);
    }
    await world.run(10_000);
    expect([world.store.deadLetters, world.store.commands.length]).toEqual([[], 480]);
  },
);

test.each(range(40))(
  'whatever fails, each event is processed once or is a dead letter, in order (seed %i)',
  async (seed) => {
    const random = seededRandom(seed);
    let isDown = false;
    const world = worldWith((event) => throwIf(event.json().bad || isDown));
    const bad = [];
    for (const offset of range(300)) {
      if (random() < 0.02) isDown = !isDown;
      const isBad = random() < 0.1 && bad.push(offset) > 0;
      world.send(`d${Math.floor(random() * 6)}`, isBad && random() < 0.3 ? 'garbage' : { bad: isBad });
      if (random() < 0.3) await world.run(random() * 1000);
    }
    isDown = false;
    world.send('last');
    await world.run(600_000);
    const { dead } = world.result();
    expect(world.result()).toEqual(
      processed(
        range(301).filter((offset) => !dead.includes(offset)),
        [...new Set(dead)],
      ),
    );
    expect(dead).toEqual(expect.arrayContaining(bad));
  },
);

test('an outage is seen across partitions that have one device each', async () => {
  const world = worldWith(() => throwIf(true), { layout: [[0], [1], [2]] });
  for (const partition of range(3)) world.send(`d${partition}`, {}, partition);
  await world.run(60_000);
  expect(world.store.deadLetters).toEqual([]);
  expect(world.store.tasks.map(({ problem }) => /outage/.test(problem))).toEqual([true, true, true]);
});

test('bad events of several devices look like an outage only until a good one comes', async () => {
  const world = worldWith((event) => throwIf(event.json().bad));
  for (const device of 'abcd') world.send(device, { bad: true });
  await world.run(60_000);
  expect(world.result()).toEqual(processed([]));
  world.send('e');
  await world.run(20_000);
  expect(world.result()).toEqual(processed([4], [0, 1, 2, 3]));
});

test('bodies that are not JSON are never taken for an outage', async () => {
  const world = worldWith((event) => event.json());
  for (const device of 'abcd') world.send(device, 'garbage');
  await world.run(1000);
  expect(world.result()).toEqual(processed([], [0, 1, 2, 3]));
});

test('a bad body does not cost its neighbours their tries', async () => {
  let failures = 0;
  const world = worldWith((event) => throwIf(event.json().flaky && ++failures < 5));
  for (const body of ['garbage', { flaky: true }, {}]) world.send('a', body);
  await world.run(10_000);
  expect(world.result()).toEqual(processed([1, 2], [0]));
});

test.each([
  ['at once', 0, 2200],
  ['after a timeout', 1000, 30_000],
])(
  "an outage that ends while one device's batch is narrowed down makes no dead letter, when calls fail %s",
  async (_, failMs, outageMs) => {
    const upAtMs = Date.now() + outageMs;
    const processEvents = async () => Date.now() < upAtMs && throwIf((await pause(failMs), true));
    const world = worldWith(undefined, { processEvents });
    for (let count = 0; count < 50; count++) world.send('a');
    await world.run(60_000);
    expect([world.store.deadLetters, world.task.positions[0].offset]).toEqual([[], 50]);
  },
);

test('a batch that misses its deadline is halved at once, and later ones stay small', async () => {
  const missed = [];
  const processEvents = async (_, { length }) => {
    await pause(Math.min(3000, length * 250));
    if (length * 250 > 3000) throw (missed.push(length), new DeadlineError('too slow', 3000));
  };
  const world = worldWith(undefined, { processEvents });
  for (let count = 0; count < 500; count++) world.send('a');
  await world.run(200_000);
  expect([missed, world.store.deadLetters, world.task.positions[0].offset]).toEqual([[50, 25, 13], [], 500]);
});

test('under a new epoch on the same worker, `open` waits for the old `close`', async () => {
  const calls = [];
  const world = worldWith(undefined, {
    open: () => calls.push('open'),
    processEvents: () => pause(8000).then(() => calls.push('processed')),
    close: () => calls.push('close'),
  });
  world.send('a');
  await world.run(1000);
  await world.store.release(world.task);
  await world.run(30_000);
  expect(calls).toEqual(['open', 'processed', 'close', 'open', 'processed']);
});

test('a lone event that always fails gets five tries and a second opinion', async () => {
  const check = vi.fn(() => throwIf(true));
  const world = worldWith(check);
  world.send('a');
  await world.run(10_000);
  expect([check.mock.calls.length, world.result()]).toEqual([6, processed([], [0])]);
});

test.each([
  [0, 1000],
  [20, 200],
])('at %i ms an event, batches grow to %i events', async (ms, largest) => {
  const sizes = [];
  const world = worldWith(undefined, {
    processEvents: (_, { length }) => pause(ms * length).then(() => sizes.push(length)),
  });
  for (let count = 0; count < 5000; count++) world.send('a');
  await world.run(200_000);
  expect([Math.max(...sizes), world.task.positions[0].offset]).toEqual([largest, 5000]);
});

test('history is processed, and its commands are counted instead of sent', async () => {
  const world = worldWith(() => {}, { position: { liveFrom: 3 } });
  for (const device of 'aaaaa') world.send(device);
  await world.run(1000);
  expect([world.result(), world.store.withheld]).toEqual([{ seen: range(5), commands: [3, 4], dead: [] }, 3]);
});

test("an outbox's repeats count once, also after a change of owner, and backfill commands nothing", async () => {
  const world = worldWith(() => {});
  const emit = (origin, sequence, backfill = false) =>
    world.log.append(0, deviceRecord('a', {}, { headers: emittedHeaders({ origin, sequence }, { backfill }, []) }));
  for (const sequence of [0, 1, 0, 1, 2]) emit('x', sequence);
  await world.run(1000);
  world.stop(world.workers[0]);
  world.startWorker();
  emit('y', 0, true);
  emit('x', 2);
  await world.run(3000);
  expect(world.result()).toEqual({ seen: [0, 1, 4, 5], commands: [0, 1, 4], dead: [] });
  expect(world.task.positions[0].offset).toBe(7);
});

test('events that retention removed are reported as a gap', async () => {
  const processError = vi.fn();
  const world = worldWith(() => {}, { processError });
  for (const device of 'aaaaa') world.send(device);
  world.log.start = 3;
  await world.run(1000);
  expect([world.result(), world.store.gaps]).toMatchObject([processed([3, 4]), [{ offset: 0, resumedAt: 3 }]]);
  expect(processError.mock.calls[0][1].message).toBe('Retention removed offsets 0 to 2 of s/0 before they were read.');
});

test('a processor that cannot open makes no dead letter', async () => {
  const world = worldWith(() => {}, { open: () => throwIf(true) });
  world.send('a');
  await world.run(120_000);
  expect([world.store.deadLetters, world.task.problem]).toEqual([[], 'it broke']);
});
