import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { pause } from '#core/base';
import { decodeHeaders, encodeHeaders, originHeaders, ownHeaders } from '#core/events';
import { range } from '#testing';
import { CatchUpLine } from './catch-up-line.js';
import { DeadlineError } from './task-handler.js';
import { processed, throwIf, worldWith } from './testing/counting-world.js';
import { deviceRecord } from './testing/memory-log.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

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

describe('in a backlog', () => {
  function behind(events, check, more) {
    const world = worldWith(check, { batches: { first: 8000, most: 8000, fetches: 4 }, ...more });
    world.log.mostAFetch = 2000;
    const record = deviceRecord('a', {});
    for (let count = 0; count < events; count++) world.log.append(0, record);
    return world;
  }

  test.each([
    ['quick', 0, 2],
    ['slow', 500, 16],
  ])('a %s processor gets 1,000 events a call, and only quick calls share a checkpoint', async (_, ms, checkpoints) => {
    const sizes = [];
    const processEvents = (_, { length }) => (sizes.push(length), ms && pause(ms));
    const world = behind(16_000, undefined, { processEvents, open() {} });
    await world.run(20_000);
    expect([sizes, world.task.checkpoint]).toEqual([Array(16).fill(1000), checkpoints]);
  });

  test('a bad event in a late call is blamed alone, and the others count once', async () => {
    const world = behind(9000, ({ offset }) => throwIf(offset === 5432));
    await world.run(30_000);
    expect(world.result()).toEqual(processed(range(9000).toSpliced(5432, 1), [5432]));
  });

  test.each([
    ['runs one batch ahead of a checkpoint that is held up', () => {}, 16_000],
    ['waits for a checkpoint that patches a twin', ({ patchDesired }) => patchDesired('a', { on: true }), 8000],
  ])('a task %s', async (_, act, expected) => {
    let seen = 0;
    const processEvents = (context, { length }) => (act(context), (seen += length));
    const world = behind(40_000, undefined, { processEvents, open() {} });
    world.store.commit = () => Promise.reject(new Error('away'));
    await world.run(5000);
    expect(seen).toBe(expected);
  });
});

test('many tasks that are behind take turns, hold few events meanwhile, and delay no task that keeps up', async () => {
  const [TASKS, EVENTS] = [60, 30];
  const batches = { first: 10, most: 10, fetches: 0, line: new CatchUpLine() };
  const world = worldWith(() => pause(20), { layout: range(TASKS + 1).map((partition) => [partition]), batches });
  world.log.mostAFetch = 10;
  for (const partition of range(TASKS)) for (let count = 0; count < EVENTS; count++) world.send('a', {}, partition);
  const offsets = () => world.store.tasks.map(({ positions }) => positions[0].offset);
  await world.run(1000);
  expect(world.log.readers).toBeLessThanOrEqual(40);
  world.send('a', {}, TASKS);
  await world.run(200);
  expect([offsets().at(-1), offsets().filter(Boolean).length <= 4 * 6]).toEqual([1, true]);
  await world.run(20_000);
  expect([offsets(), world.store.commands.length]).toEqual([[...Array(TASKS).fill(EVENTS), 1], TASKS * EVENTS + 1]);
});

test('history is processed, and its commands are counted instead of sent', async () => {
  const world = worldWith(() => {}, { position: { liveFrom: 3 } });
  for (const device of 'aaaaa') world.send(device);
  await world.run(1000);
  expect([world.result(), world.store.withheld]).toEqual([{ seen: range(5), commands: [3, 4], dead: [] }, 3]);
});

test("an outbox's repeats count once, also after a change of owner, and backfill commands nothing", async () => {
  const world = worldWith(() => {});
  const emit = (origin, sequence, backfill = false) => {
    const headers = [originHeaders({ origin, sequence }), ownHeaders({ backfill })].flatMap(decodeHeaders);
    world.log.append(0, deviceRecord('a', {}, { headers: encodeHeaders(headers) }));
  };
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
