import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { pause } from '#core/base';
import { decodeHeaders, encodeHeaders, originHeaders, ownHeaders } from '#core/events';
import { range } from '#testing';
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
