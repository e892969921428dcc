import { expect, test } from 'vitest';
import { deviceHeaders } from '#core/events';
import { ProcessorRunner } from '#streams/leases';
import { average, AverageSettings } from './average.js';

const task = { id: 't', partitions: [{ partition: 0 }] };
const times = (count, Data, more) => Array.from({ length: count }, () => ({ body: { Data }, ...more }));
const everySecond = (values) => values.map((Data, second) => ({ body: { Data }, second }));

const recordsOf = (readings) =>
  readings.map(({ body, second = 0, deviceId = 'a' }) => ({
    arrivalMs: second * 1000,
    body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)),
    headers: deviceHeaders({ deviceId, generationId: '1' }, { system: {}, application: [] }),
  }));
/** Runs the readings as one batch and as one batch each, which must agree. */
async function outcomeOf(readings, given = {}) {
  const records = recordsOf(readings);
  const inBatches = async (batches) => {
    const runner = new ProcessorRunner(average, {
      settings: AverageSettings.parse(given),
      log: console,
      maxJsonDepth: 64,
    });
    await runner.open(task, new Map());
    const result = { commands: [], reasons: [] };
    for (const batch of batches) {
      const { effects, deadLetters } = await runner.process(task, batch);
      result.commands.push(
        ...effects.map(({ kind, cause, ...command }) => ({
          ...command,
          body: String(command.body),
          at: records.indexOf(batch[cause]),
        })),
      );
      result.reasons.push(...deadLetters.map(({ reason }) => reason));
    }
    return result;
  };
  const whole = await inBatches([records]);
  expect(await inBatches(records.map((record) => [record]))).toEqual(whole);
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
    'a field with a dot in its name',
    [{ body: { 'pm2.5': 30 } }],
    { field: 'pm2.5', minReadings: 1 },
    ['SWITCH-ON at 0'],
  ],
])('%s', async (_, readings, settings, expected) => {
  const { commands, reasons } = await outcomeOf(readings, settings);
  expect([commands.map(({ body, at }) => `${body} at ${at}`), reasons]).toEqual([expected, []]);
});

test("a device's state stays small however many readings its window holds", async () => {
  const runner = new ProcessorRunner(average, {
    settings: AverageSettings.parse({ windowSeconds: 3600 }),
    maxJsonDepth: 64,
  });
  await runner.open(task, new Map());
  const { state } = await runner.process(task, recordsOf(everySecond(Array(10_000).fill(20))));
  const { buckets, count } = JSON.parse(state[0][1].subarray(1));
  expect(buckets.length).toBeLessThanOrEqual(200);
  expect(Math.abs(count - 3600)).toBeLessThanOrEqual(36);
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
