import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deviceHeaders } from '#core/events';
import { range } from '#testing';
import { AverageRule } from './average.js';
import { AverageSettings } from './settings.js';

const task = { id: 't', partitions: [{ partition: 0 }] };
const times = (count, Data, more) => Array.from({ length: count }, () => ({ body: { Data }, ...more }));
const everySecond = (values) => values.map((Data, second) => ({ body: { Data }, second }));

const recordsOf = (readings) =>
  readings.map(({ body, second = 0, deviceId = 'a' }) => ({
    arrivalMs: Math.round(second * 1000),
    key: null,
    body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)),
    headers: deviceHeaders({ deviceId, generationId: '1' }, { system: {}, application: [] }),
  }));

/** Runs the batches on what is stored, and keeps that up to date. `reopens` has the rule start anew before each. */
async function run(batches, given = {}, { stored = new Map(), reopens = () => false } = {}) {
  const rule = new AverageRule(AverageSettings.parse(given), { maxJsonDepth: 64 });
  const result = { commands: [], reasons: [] };
  let first = 0;
  for (const batch of batches) {
    if (first === 0 || reopens(first)) await rule.open(task, stored);
    const { state, effects, deadLetters } = await rule.process(task, recordsOf(batch));
    for (const [key, value] of state) stored[value ? 'set' : 'delete'](key, value);
    for (const { cause, explain, body, ...command } of effects)
      result.commands.push({ ...command, body: String(body), explanation: explain(), at: first + cause });
    result.reasons.push(...deadLetters.map(({ reason }) => reason));
    first += batch.length;
  }
  return result;
}
const singly = (readings) => readings.map((reading) => [reading]);
const bytesOf = (stored) => [...stored.values()].reduce((bytes, { length }) => bytes + length, 0);

/** Runs the readings as one batch, and with a restore after each, which must agree. */
async function outcomeOf(readings, given) {
  const whole = await run([readings], given);
  expect(await run(singly(readings), given, { reopens: () => true })).toEqual(whole);
  return whole;
}

test.each([
  ['eight hot readings', times(8, 25), {}, ['SWITCH-ON at 7']],
  ['seven', times(7, 40), {}, []],
  ['a mean of exactly 24', times(12, 24), {}, []],
  ['a mean that is the threshold but for rounding', times(30, 24.1), { above: 24.1 }, []],
  ['the mean, not the last reading', everySecond([30, 30, 30, 30, 20, 20, 20, 20]), {}, ['SWITCH-ON at 7']],
  ['readings 10 s old have left', [...times(7, 40), ...times(1, 40, { second: 10 })], {}, []],
  ['readings 9.999 s old have not', [...times(7, 40), ...times(1, 40, { second: 9.999 })], {}, ['SWITCH-ON at 7']],
  ['the window slides', everySecond([0, ...Array(10).fill(25)]), {}, ['SWITCH-ON at 10']],
  ['devices are apart', [...times(4, 40), ...times(4, 40, { deviceId: 'b' })], {}, []],
  ['other devices are ignored', times(8, 40, { deviceId: 'b' }), { devices: 'a' }, []],
  ['a replayed reading from before the window', [...times(7, 40, { second: 20 }), ...times(1, 40)], {}, []],
  ['cold does nothing by default', times(8, 0), {}, []],
  ['a lower threshold', times(8, 19), { below: 20 }, ['SWITCH-OFF at 7']],
  ['between the thresholds', times(8, 20), { below: 20 }, []],
  [
    'a nested field',
    [{ body: { env: [{ t: 30 }] } }],
    { field: 'env.0.t', minReadings: 1, onCommand: 'COOL' },
    ['COOL at 0'],
  ],
  [
    'a member named like an index',
    [{ body: { env: { 1: 30 } } }],
    { field: 'env.1', minReadings: 1 },
    ['SWITCH-ON at 0'],
  ],
  ['a body that is an array', [{ body: [0, 30] }], { field: '1', minReadings: 1 }, ['SWITCH-ON at 0']],
  ['a broken sensor beside it', [...times(7, 25), { body: '{"Data":25,"Shed":nan}' }], {}, ['SWITCH-ON at 7']],
  [
    'no reading counts for nothing',
    [...times(7, 25), { body: '{"Data":-nan}' }, ...times(1, 'NaN'), ...times(1, 25)],
    {},
    ['SWITCH-ON at 9'],
  ],
  [
    'a field with a dot in its name',
    [{ body: { 'pm2.5': 30 } }],
    { field: 'pm2.5', minReadings: 1 },
    ['SWITCH-ON at 0'],
  ],
])('%s', async (_, readings, settings, expected) => {
  const { commands, reasons } = await outcomeOf(readings, settings);
  expect([commands.map(({ body, at }) => `${body} at ${at}`), reasons]).toEqual([expected, []]);
});

test('commands follow the mean of the window, wherever batches end and tasks are restored', async () => {
  const reading = fc.record({ deviceId: fc.constantFrom(...'abcde'), gapMs: fc.nat(900), Data: fc.nat(50) });
  const batches = fc.array(fc.array(reading, { minLength: 1, maxLength: 6 }), { maxLength: 50, size: 'max' });
  const property = fc.asyncProperty(batches, fc.integer({ min: 1, max: 30 }), async (drawn, every) => {
    let ms = 0;
    const timed = drawn.map((batch) =>
      batch.map(({ deviceId, gapMs, Data }) => ({ deviceId, body: { Data }, ms: (ms += gapMs), second: ms / 1000 })),
    );
    const expected = timed.flat().flatMap(({ deviceId, ms }, at, all) => {
      const recent = all.slice(0, at + 1).filter((other) => other.deviceId === deviceId && other.ms > ms - 10_000);
      const mean = recent.reduce((sum, { body }) => sum + body.Data, 0) / recent.length;
      return recent.length >= 3 && mean > 24 ? [at] : [];
    });
    const { commands } = await run(timed, { minReadings: 3 }, { reopens: (first) => first % every === 0 });
    expect(commands.map(({ at }) => at)).toEqual(expected);
  });
  await fc.assert(property, { seed: 1 });
});

test("a device's state stays small however many readings its window holds", async () => {
  const stored = new Map();
  const { commands } = await run(singly(everySecond(Array(5000).fill(25))), { windowSeconds: 3600 }, { stored });
  expect(bytesOf(stored)).toBeLessThan(4000);
  expect(Math.abs(/over (\d+)/.exec(commands.at(-1).explanation)[1] - 3600)).toBeLessThanOrEqual(36);
});

test('a checkpoint costs what changed, and what is stored stays in proportion to the windows', async () => {
  const stored = new Map();
  const round = (second) => range(200).map((number) => ({ body: { Data: 1 }, deviceId: `d${number}`, second }));
  await run(range(10).map(round), {}, { stored });
  await run([round(10).slice(0, 1)], {}, { stored });
  expect([...stored.values()].at(-1).length).toBeLessThan(250);
  await run(
    range(100).map((second) => round(11 + second)),
    {},
    { stored },
  );
  const windowBytes = 200 * 10 * 17;
  expect(bytesOf(stored)).toBeLessThan(8 * windowBytes);
});

test("windows in format 1 go on, and a module's own state is left alone", async () => {
  const json = (value) => Buffer.from(`\x01${JSON.stringify(value)}`);
  const window = {
    field: 'Data',
    buckets: [
      [0, 4, 100],
      [1000, 2, 50],
    ],
    count: 6,
    sum: 150,
  };
  const stored = new Map(
    Object.entries({ a: json(window), b: json(window), c: json({ ...window, field: 'x' }), own: json(5) }),
  );
  const readings = [...'aabbcc'].map((deviceId) => ({ body: { Data: 33 }, second: 2, deviceId }));
  const { commands } = await run(singly(readings), {}, { stored, reopens: (first) => first === 1 });
  const explanation = 'Data averaged 27 over 8 readings in 10 s, which is above 24.';
  expect(commands).toMatchObject([
    { deviceId: 'a', explanation },
    { deviceId: 'b', explanation },
  ]);
  expect([...stored.keys()].filter((key) => !key.startsWith('windows/'))).toEqual(['own']);
});

test('readings of another field do not count', async () => {
  const stored = new Map();
  const readings = (count) => [range(count).map(() => ({ body: { Data: 30, Other: 30 } }))];
  await run(readings(7), {}, { stored });
  expect((await run(readings(8), { field: 'Other' }, { stored })).commands).toMatchObject([{ at: 7 }]);
});

test('state in a later format is refused', async () => {
  await expect(run([times(1, 1)], {}, { stored: new Map([['a', Buffer.of(4)]]) })).rejects.toThrow('format 4');
});

test('a device whose id makes no topic gets a dead letter', async () => {
  expect(await outcomeOf(times(8, 25, { deviceId: 'a#1' }), { topic: 'cmnd/{deviceId}' })).toEqual({
    commands: [],
    reasons: [expect.stringContaining('"cmnd/a#1"')],
  });
});

test('the queue is told the target, the gap, the key and the topic', async () => {
  const { commands } = await outcomeOf(times(8, 25), {
    target: 'fan',
    commandKey: 'k',
    topic: 'cmnd/{deviceId}/POWER',
  });
  expect(commands).toMatchObject([{ deviceId: 'fan', minGapSeconds: 60, key: 'k', topic: 'cmnd/fan/POWER' }]);
});

test.each([
  ['hot', /not JSON/],
  ['{}', /number at "Data", but it is missing/],
  ['null', /missing/],
  ['{"Data":null}', /it is null/],
  ['{"Data":"40"}', /it is "40"/],
  ['{"Data":true}', /it is true/],
  ['{"Data":1e999}', /out of range/],
])('the reading %s is a dead letter and counts for nothing', async (body, reason) => {
  expect(await outcomeOf([...times(7, 40), { body }])).toEqual({
    commands: [],
    reasons: [expect.stringMatching(reason)],
  });
});
