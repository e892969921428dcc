import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { pause } from '#core/base';
import { range } from '#testing';
import { processed, throwIf, worldWith } from '../testing/counting-world.js';
import { seededRandom } from '../testing/simulation.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const callService = async (fails, more) => throwIf((await pause(5), fails), more);
const without = (count, bad) => range(count).filter((offset) => !bad.includes(offset));

describe.each([
  ['throws on', (isBad) => throwIf(isBad)],
  ['has a service refuse', callService],
])('a processor that %s some events', (_, fail) => {
  test.each([[[0]], [[98]], [[13, 14, 70]], [range(99)]])('makes dead letters of those at %j alone', async (bad) => {
    const world = worldWith(({ offset }) => fail(bad.includes(offset)));
    for (let count = 0; count < 100; count++) world.send('a');
    await world.run(400_000);
    expect(world.result()).toEqual(processed(without(100, bad), bad));
    expect([world.store.deadLetters[0].reason, world.task.positions[0].offset]).toEqual(['it broke', 100]);
  });

  test('waits while all fail, and only until a good one comes', async () => {
    const world = worldWith((event) => fail(event.json().bad));
    for (const device of 'aaaa') world.send(device, { bad: true });
    await world.run(600_000);
    expect([world.result(), world.task.problem]).toEqual([
      processed([]),
      'The event at offset 0 fails, and is tried again: it broke',
    ]);
    world.send('a');
    await world.run(20_000);
    expect([world.result(), world.task.problem]).toEqual([processed([4], [0, 1, 2, 3]), null]);
  });

  test('keeps up with one bad event in ten, once the first is proven', async () => {
    const world = worldWith(({ offset }) => fail(offset % 10 === 0));
    for (let count = 0; count < 300; count++) {
      world.send('a');
      await world.run(500);
    }
    await world.run(5000);
    expect([world.store.deadLetters.length, world.store.commands.length]).toEqual([30, 270]);
  });
});

describe('an outage makes no dead letter', () => {
  const SENDERS = {
    'one device': () => 'a',
    'no keys': () => undefined,
    'five devices': (tick) => `d${tick % 5}`,
  };
  const FAULTS = {
    'a refused connection': (isDown) => callService(isDown, { cause: { code: 'ECONNREFUSED' } }),
    'an error of no known kind': callService,
    'a timeout of no known kind': async (isDown) => throwIf((await pause(isDown ? 4000 : 5), isDown)),
  };
  const cases = Object.keys(SENDERS).flatMap((senders) =>
    Object.keys(FAULTS).flatMap((fault) => [1, 3].flatMap((every) => [1, 2].map((n) => [senders, fault, every, n]))),
  );

  test.each(cases)('with %s and %s, when one event in %i calls, on %i partitions', async (senders, fault, every, n) => {
    let isDown = false;
    const layout = range(n).map((partition) => [partition]);
    const world = worldWith((event) => event.json().calls && FAULTS[fault](isDown), { layout });
    for (const tick of range(120)) {
      isDown = tick >= 10 && tick < 100;
      world.send(SENDERS[senders](tick), { calls: tick % every === 0 }, tick % n);
      await world.run(1000);
    }
    expect([world.store.deadLetters, world.store.commands.length]).toEqual([[], 120]);
  });

  test.each([
    ['says that it can be retried', () => throwIf(true, { retryable: true }), /^it broke$/],
    ['comes from a service', () => callService(true), /^The event at offset 0 fails.*it broke$/],
  ])('of an event with none after it, if the error %s', async (_, fail, problem) => {
    let isDown = true;
    const world = worldWith(() => isDown && fail());
    world.send('a');
    await world.run(600_000);
    expect([world.result(), world.task.problem]).toEqual([processed([]), expect.stringMatching(problem)]);
    isDown = false;
    await world.run(10_000);
    expect([world.result(), world.task.problem]).toEqual([processed([0]), null]);
  });

  test.each([
    ['a client throws at once for 10 s', 10, (isDown) => throwIf(isDown)],
    ['one of two services is down for 10 s', 10, callService, () => callService(false)],
    [
      'a circuit breaker opens after two failures',
      60,
      (isDown, calls) => (isDown && ++calls.failed > 2 ? throwIf(true) : callService(isDown)),
    ],
    ['all events read a twin first', 60, callService, undefined, true],
  ])('when %s, and only some events are concerned', async (_, seconds, call, forAll, readsTwin) => {
    let isDown = false;
    const calls = { failed: 0 };
    const world = worldWith(async (event, context) => {
      if (readsTwin) await context.twin('a');
      await forAll?.();
      if (event.offset % 3 === 0) await call(isDown, calls);
    });
    for (const tick of range(90)) {
      isDown = tick >= 9 && tick < 9 + seconds;
      world.send('a');
      await world.run(1000);
    }
    expect(world.result()).toEqual(processed(range(90)));
  });

  test('but for the bad event at its head, which holds up nothing once it is over', async () => {
    let isDown = true;
    const world = worldWith(({ offset }) => callService(isDown || offset === 0));
    for (const device of 'abcdef') world.send(device);
    await world.run(120_000);
    isDown = false;
    await world.run(20_000);
    expect(world.result()).toEqual(processed([1, 2, 3, 4, 5], [0]));
  });
});

test.each(range(40))('whatever fails, the bad events and no others become dead letters (seed %i)', async (seed) => {
  const random = seededRandom(seed);
  let isDown = false;
  const world = worldWith(async (event) => {
    const { fault, calls } = event.json();
    throwIf(fault === 'own');
    if (calls) await callService(isDown || fault === 'refused');
  });
  const bad = [];
  for (const offset of range(200)) {
    if (offset % 50 === 0) isDown = random() < 0.5;
    const fault = random() < 0.1 && ['garbage', 'own', 'refused'][Math.floor(random() * 3)];
    if (fault) bad.push(offset);
    world.send('a', fault === 'garbage' ? fault : { fault, calls: fault === 'refused' || random() < 0.5 });
    await world.run(random() * 1500);
  }
  isDown = false;
  world.send('a', { calls: true });
  await world.run(600_000);
  expect(world.result()).toEqual(processed(without(201, bad), bad));
});

test.each([
  ['a TypeError', 4000, () => undefined.value],
  ['any other error', 14_000, () => throwIf(true)],
])('%s from code that calls nothing outside makes a lone event a dead letter within %i ms', async (_, ms, fail) => {
  const processError = vi.fn();
  const world = worldWith(fail, { processError });
  world.send('a');
  await world.run(ms);
  expect(world.result()).toEqual(processed([], [0]));
  expect(processError).toHaveBeenCalled();
});

test('bodies that are not JSON are never taken for an outage', async () => {
  const world = worldWith((event) => event.json());
  for (const device of 'abcd') world.send(device, 'garbage');
  await world.run(1000);
  expect(world.result()).toEqual(processed([], [0, 1, 2, 3]));
});
