import { expect, test } from 'vitest';
import { range } from '#testing';
// eslint-disable-next-line @nx/enforce-module-boundaries -- the examples are in no project
import rule from '../../../../examples/average-rule.mjs';
import { runProcessor } from './index.js';

test("the example's rule switches on at the eighth hot reading, and sets a bad one aside", async () => {
  const reading = (deviceId, second, Data) => ({ deviceId, body: { Data }, enqueuedTime: new Date(second * 1000) });
  const bad = reading('hot', 9, 'warm');
  const events = [
    ...range(8).flatMap((second) => [reading('hot', second, 26), reading('sparse', 2 * second, 26)]),
    bad,
  ];
  const { commands, deadLetters, state } = await runProcessor(rule, events);
  expect(commands).toEqual([{ deviceId: 'hot', body: 'SWITCH-ON', key: 'switch', minGapSeconds: 60 }]);
  expect(deadLetters).toEqual([{ event: bad, reason: 'Data is not a number.' }]);
  expect([state.hot.length, state.sparse.length]).toEqual([8, 5]);
});

test('it calls every method, in batches, and gives what was emitted', async () => {
  const calls = [];
  const processor = {
    open: ({ state, settings }) => (state.set('gone', 1), state.set('kept', settings.start)),
    processEvents(context, events) {
      calls.push(events.map(({ deviceId, properties }) => deviceId ?? properties.site));
      context.state.delete('gone');
      for (const { body } of events) context.emit('copies', body);
    },
    close: (_, reason) => calls.push(reason),
  };
  const events = [
    { deviceId: 'a', body: { n: 1 } },
    { body: 'text', properties: { site: 'north' } },
    { deviceId: 'b', body: Buffer.of(0xff) },
  ];
  const { state, emitted } = await runProcessor(processor, events, { settings: { start: 5 }, batchSize: 2 });
  expect([calls, state]).toEqual([[['a', 'north'], ['b'], 'released'], { kept: 5 }]);
  expect(emitted.map(({ body }) => body)).toEqual(events.map(({ body }) => body));
});

test('what the processor throws fails the run', () =>
  expect(runProcessor({ processEvents: (_, [event]) => event.json() }, [{ body: '{' }])).rejects.toThrow(/not JSON/));

test.each([1, Infinity])('twins are read and patched alike in batches of %d', async (batchSize) => {
  const processor = {
    async processEvents(context, events) {
      for (const { deviceId } of events) {
        const twin = await context.twin(deviceId);
        if (twin?.properties.desired.fan !== 'on') context.patchDesired(deviceId, { fan: 'on', old: null });
      }
    },
  };
  const events = ['a', 'a', 'b'].map((deviceId) => ({ deviceId, body: '' }));
  const run = await runProcessor(processor, events, { batchSize, twins: { a: { desired: { old: 1 } } } });
  expect(run.desiredPatches).toEqual([
    { deviceId: 'a', patch: { fan: 'on', old: null } },
    { deviceId: 'b', patch: { fan: 'on', old: null }, refusal: expect.stringContaining('"b"') },
  ]);
  expect(run.twins.a.properties.desired).toEqual({ fan: 'on', $version: 2, $metadata: expect.anything() });
});

const at = (seconds) => new Date(Date.UTC(2030, 0, 1, 0, 0, seconds));

test.each([1, Infinity])('timers fire among the events and up to a time, in batches of %d', async (batchSize) => {
  const processor = {
    processEvents: ({ timers }, events) => events.forEach((cause) => timers.set(cause.deviceId, 10, { cause })),
    processTimer: ({ sendCommand }, { key, time }) => sendCommand(key, time.getUTCSeconds()),
  };
  const events = [0, 5, 20, 40].map((seconds) => ({
    deviceId: seconds < 40 ? 'a' : 'b',
    body: {},
    enqueuedTime: at(seconds),
  }));
  const { commands, timers, state } = await runProcessor(processor, events, { batchSize });
  expect([commands.map(({ body }) => body), timers, state]).toEqual([[15, 30], { b: at(50) }, {}]);
  expect((await runProcessor(processor, events, { batchSize, until: at(50) })).timers).toEqual({});
});

test.each([
  [({ timers }) => timers.set('k', Date.now()), /a Date, or seconds/],
  [({ timers }) => timers.set('k', '5'), /a Date, or seconds/],
  [({ timers }) => timers.set('k', new Date(NaN)), /not Invalid Date/],
  [({ timers }) => timers.set('k'.repeat(1001), 1), /at most 1000 bytes/],
  [({ state }) => state.set('\0timer/k', 1), /kept for a timer/],
  [({ timers }) => timers.set('k', 1), /needs a method processTimer/, { processTimer: undefined }],
])('a mistake with a timer is named: %s', async (processEvents, message, more = {}) => {
  await expect(runProcessor({ processEvents, processTimer() {}, ...more }, [{ body: {} }])).rejects.toThrow(message);
});
