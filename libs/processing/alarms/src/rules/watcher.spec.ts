import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AlarmRuleChange } from '#core/api';
import { decodedHeaders, decodeHeaders, deviceHeaders, encodeHeaders, originHeaders, RecordView } from '#core/events';
import { StoredWatches } from '../running/stored-state.js';
import { changeOf } from './changes.js';
import { warningsOf } from './doubts.js';
import { silenceEndMs } from './machine.js';
import { TwinFacts } from './twin-facts.js';
import { Watcher } from './watcher.js';

const limits = { maxJsonDepth: 64, maxQueryBytes: 10_000, maxQueryDepth: 32 };
const ALWAYS_UP = [{ sinceMs: -Infinity, untilMs: Infinity }];

function decoded(deviceId, second) {
  const original = { partition: 0, offset: 0, arrivalMs: 1000 * second };
  const own = decodedHeaders({ deviceId, generationId: '1', decoder: 'd', topic: 't', original }, false);
  return encodeHeaders([originHeaders({ origin: '1/0', sequence: 0 }), own].flatMap(decodeHeaders));
}

const recordOf = ([second, body, deviceId = 'a', messageSecond]) =>
  RecordView.of({
    stream: 'telemetry',
    partition: 0,
    offset: 0,
    arrivalMs: 1000 * second,
    key: null,
    headers:
      messageSecond === undefined
        ? deviceHeaders({ deviceId, generationId: '1' }, { system: {}, application: [] })
        : decoded(deviceId, messageSecond),
    body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)),
  });

/** A rule that can be stopped and go on from its checkpoints. Each twin here is just its `tags.limit`. */
class Run {
  changes = [];
  state = new Map();
  liveFrom = 0;
  uptime = ALWAYS_UP;

  constructor(terms, twins = {}) {
    this.twins = twins;
    this.restart(terms);
  }

  restart(terms = this.terms) {
    for (const [key, value] of this.stored?.takeChanges() ?? []) {
      if (value) this.state.set(key, value);
      else this.state.delete(key);
    }
    this.terms = terms;
    const facts = new TwinFacts(async (_, ids) => ids.map((id) => ({ id, isEnabled: true, values: [this.twins[id]] })));
    const rules = [{ id: 'r', sinceMs: 0, terms: { name: 'r', ...AlarmRuleChange.parse(terms) } }];
    const onStep = (step) => this.changes.push({ what: step.what, ...changeOf(step) });
    this.watcher = new Watcher({ rules, limits, facts, isOfDevices: false, onStep });
    this.watcher.watches.uptime = this.uptime;
    this.stored = new StoredWatches(this.watcher, this.state, [this.liveFrom]);
  }

  async send(events, isHistory = false) {
    for (const record of events.map(recordOf)) {
      await this.watcher.prepare([record], 0);
      this.watcher.take(record, isHistory);
    }
    return this;
  }

  stepsBy(second) {
    this.watcher.watches.advance(1000 * second, false);
    return this.changes.filter(({ what }) => what !== 'peaked').map(({ what, atMs }) => `${what} ${atMs / 1000}`);
  }
}

const readings = (text) =>
  text
    .split(' ')
    .map((pair) => pair.split(':'))
    .map(([second, t]) => [Number(second), `{"t":${t}}`]);

test.each([
  ['many bad readings are one alarm', { when: 't > 5' }, '1:6 2:7 3:8 4:5 5:9', 'raised 1, cleared 4, raised 5'],
  ['the delay ends with no further event', { when: 't > 5', forSeconds: 10 }, '1:6', 'raised 11'],
  ['one good reading ends the wait', { when: 't > 5', forSeconds: 10 }, '1:6 10:5 12:6', 'raised 22'],
  ['NULL changes nothing', { when: 't > 5', forSeconds: 10 }, '1:6 5:null 6:nan 7:"x" 20:null', 'raised 11'],
  ['a number in quotes counts', { when: 't > 5' }, '1:"6.5" 2:"4"', 'raised 1, cleared 2'],
  ['letter case does not count', { when: 'T > 5' }, '1:6', 'raised 1'],
  ['a clear condition', { when: 't > 5', clearWhen: 't < 3' }, '1:6 2:4 3:6 4:2', 'raised 1, cleared 4'],
  ['it never clears while it is bad', { when: 't > 5', clearWhen: 't > 0' }, '1:6 2:7', 'raised 1'],
  ['a deadband', { when: 't > 80', deadband: 2 }, '1:81 2:79 3:78', 'raised 1, cleared 3'],
  ['a deadband plays no part in raising', { when: 't > 80', deadband: 2, forSeconds: 5 }, '1:81 2:79', ''],
  [
    'a deadband around a range',
    { when: 't NOT BETWEEN 2 AND 8', deadband: 1 },
    '1:1 2:2.5 3:3 4:9 5:7.5',
    'raised 1, cleared 3, raised 4',
  ],
  ['a limit on the left', { when: '5 < t', deadband: 1 }, '1:6 2:4.5 3:4', 'raised 1, cleared 3'],
  [
    'only the first reading has the deadband',
    { when: 't > 80 AND t + 0 > 79', deadband: 5 },
    '1:81 2:79',
    'raised 1, cleared 2',
  ],
  ['a list of numbers', { when: 't IN (3, 4)' }, '1:"3" 2:5', 'raised 1, cleared 2'],
  ['an off delay', { when: 't > 5', clearSeconds: 10 }, '1:6 2:5 8:6 9:5 15:5', 'raised 1, cleared 19'],
  ['a missing reading', { when: 't IS NULL' }, '1:6 2:nan 3:1', 'raised 2, cleared 3'],
  ['silence', { silentSeconds: 10 }, '1:0 8:0 30:0', 'raised 18, cleared 30, raised 40'],
])('%s', async (_, terms, events, steps) => {
  expect((await new Run(terms).send(readings(events))).stepsBy(100).join(', ')).toBe(steps);
});

test('each event of an array counts, and an alarm keeps its cause and its peak', async () => {
  const run = await new Run({ when: 'data.t < $twin.tags.limit' }, { a: '-5' }).send([
    [1, [-6, -9, -7].map((t) => ({ data: { t } }))],
    [2, []],
    [3, { data: { t: 0 } }],
  ]);
  expect(run.changes[0].message).toBe('data.t is -6, which is below -5.');
  expect(run.changes.at(-1)).toMatchObject({
    what: 'cleared',
    peak: -9,
    limit: -5,
    values: { 'data.t': -6, '$twin.tags.limit': -5 },
  });
});

test('a changed delay counts from when the condition came true, and a changed limit keeps the alarm', async () => {
  const run = await new Run({ when: 't > 5', forSeconds: 600 }).send(readings('10:9'));
  run.restart({ when: 't > 5', forSeconds: 60 });
  expect(run.stepsBy(100)).toEqual(['raised 70']);
  run.restart({ when: 't > 8', forSeconds: 60 });
  expect((await run.send(readings('101:9 102:7'))).stepsBy(200)).toEqual(['raised 70', 'cleared 102']);
});

test('what history raises is quiet until a live event confirms it', async () => {
  const run = await new Run({ when: 't > 5' }).send(readings('1:6 2:1 3:6'), true);
  await run.send(readings('4:6 5:1'));
  expect(run.changes.map(({ what, isQuiet }) => [what, isQuiet])).toEqual([
    ['raised', true],
    ['cleared', true],
    ['raised', true],
    ['confirmed', false],
    ['cleared', false],
  ]);
});

test('a delay that was running at a backup raises its alarm quietly', async () => {
  const run = await new Run({ when: 't > 5', forSeconds: 60 }).send(readings('1:6'));
  run.liveFrom = 1;
  run.restart();
  run.restart();
  await run.send(readings('5000:6'));
  expect(run.changes.map(({ what, isQuiet }) => `${what} ${isQuiet}`)).toEqual(['raised true', 'confirmed false']);
});

test.each([
  ['before its end raise no second one', [20, 29], ['raised 0']],
  ['after its end raise a new one', [20, 30], ['raised 0', 'raised 30']],
])('an alarm is ended by hand, and bad readings from %s', async (_, seconds, steps) => {
  const run = await new Run({ when: 'Temp > 5' }).send([[0, { Temp: 6 }]]);
  const { rules, watches } = run.watcher;
  watches.endAt(rules[0].slots.get('a'), 30_000);
  await run.send(seconds.map((second) => [second, { Temp: 7 }]));
  expect(run.stepsBy(60)).toEqual(steps);
  expect(rules[0].slots.size).toBe(steps.length - 1);
});

test('a reading beyond the range of numbers outlasts a restart', async () => {
  const run = await new Run({ when: 't > 5', forSeconds: 1 }).send(readings('1:1e999'));
  run.restart();
  expect([run.stepsBy(2), run.changes[0].peak]).toEqual([['raised 2'], Number.MAX_VALUE]);
});

test("a decoder's backlog gives the alarms that its messages would have given at once", async () => {
  const run = new Run({ when: 't > 5', forSeconds: 600 });
  run.watcher.watches.uptime = [
    { sinceMs: -Infinity, untilMs: 20_000 },
    { sinceMs: 2_000_000, untilMs: Infinity },
  ];
  await run.send([[10, { t: 6 }, 'a', 10]]);
  expect(run.stepsBy(2001)).toEqual([]);
  const backlog = [
    [70, 1],
    [100, 6],
    [820, 1],
    [1900, 6],
    [2002, 6],
  ];
  await run.send(backlog.map(([second, t]) => [2002, { t }, 'a', second]));
  expect(run.stepsBy(2500)).toEqual(['raised 700', 'cleared 820', 'raised 2500']);
});

test('a rule says when it can judge nothing, and which device has no limit', async () => {
  const warnings = (run) => warningsOf([run.watcher.rules[0].doubts]);
  expect(warnings(await new Run({ when: 'tmep > 5' }).send(readings('1:6 2:6')))).toEqual([
    expect.stringContaining('none of 2 events. They have no field tmep.'),
  ]);
  const run = await new Run({ when: 't > $twin.tags.limit' }, { a: 5 }).send([
    [1, { t: 1 }],
    [2, { t: 1 }, 'b'],
    [3, {}],
  ]);
  run.restart();
  expect(warnings(run)).toEqual(['The device "b" is not watched, since its twin has no tags.limit.']);
  run.twins.b = 5;
  expect(warnings(await run.send([[4, { t: 1 }, 'b']]))).toEqual([]);
});

test.each([
  [{}, 'when', 'needs a condition or a time of silence'],
  [{ when: 't > 1', silentSeconds: 5 }, 'when', 'cannot have both'],
  [{ silentSeconds: 5, forSeconds: 5 }, 'forSeconds', 'no use for "forSeconds"'],
  [{ when: "door = 'open'", deadband: 1 }, 'deadband', 'compares a reading with a limit'],
  [{ when: 't NOT BETWEEN 2 AND 8', deadband: 4 }, 'deadband', 'no alarm could clear'],
  [{ when: 't > 1', devices: 'SQUARE(tags.x) > 1' }, 'devices', 'cannot multiply'],
  [{ when: 't >' }, 'when', 'Expected a value'],
  [{ when: 't > $twin.tag.limit' }, 'when', 'Did you mean "tags"?'],
  [{ when: 't > 1', clearWhen: 'AVG(t) < 1' }, 'clearWhen', 'AVG'],
  [{ when: 't > 1', devices: 'kind = 1' }, 'devices', 'A twin has no member "kind"'],
])('%j is refused', (terms, member, message) => {
  expect(() => new Run(terms)).toThrow(
    expect.objectContaining({ blame: { member }, message: expect.stringContaining(message) }),
  );
});

describe("the hub's outages", () => {
  const up = (...pairs) => pairs.map(([sinceMs, untilMs]) => ({ sinceMs, untilMs }));
  test.each([
    ['none', up([0, Infinity]), 110],
    ['after the limit', up([0, 115], [200, Infinity]), 110],
    ['within the limit', up([0, 105], [200, Infinity]), 210],
    ['one that lasts', up([0, 105]), Infinity],
    ['so many that only their sum counts', up([0, 108], [110, 118], [120, 128]), 124],
  ])('%s', (_, uptime, endMs) => expect(silenceEndMs(100, 10, uptime)).toBe(endMs));
});

/** Looks at one device second by second, and keeps no timer. */
function expectedSteps({ forSeconds, clearSeconds, deadband = 0, silentSeconds }, events, untilSecond) {
  const steps = [];
  let [isActive, badSince, wellSince, heard] = [false];
  const settle = (now) => {
    const isDue = isActive
      ? now - wellSince >= clearSeconds
      : now - badSince >= forSeconds || now - heard >= silentSeconds;
    if (!isDue) return;
    steps.push(`${isActive ? 'cleared' : 'raised'} ${now}`);
    [isActive, badSince, wellSince] = [!isActive];
  };
  for (let now = 0; now <= untilSecond; now++) {
    settle(now);
    for (const [, { t }] of events.filter(([second]) => second === now)) {
      if (silentSeconds) {
        if (isActive) steps.push(`cleared ${now}`);
        [isActive, heard] = [false, now];
      } else if (t !== null) {
        badSince = t > 5 ? (badSince ?? now) : undefined;
        wellSince = isActive && t <= 5 - deadband ? (wellSince ?? now) : undefined;
      }
      settle(now);
    }
  }
  return steps;
}

test('the alarms are those of a plain model, whatever the other devices do and wherever the task restarts', async () => {
  const delay = fc.nat(6);
  const rules = fc.oneof(
    fc.record({
      when: fc.constant('t > 5'),
      forSeconds: delay,
      clearSeconds: delay,
      deadband: fc.constantFrom(undefined, 2),
    }),
    fc.record({ silentSeconds: fc.integer({ min: 1, max: 8 }) }),
  );
  const step = fc.record({
    gap: fc.nat(3),
    t: fc.option(fc.nat(9)),
    device: fc.constantFrom('a', 'b'),
    restarts: fc.boolean(),
    ticks: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(rules, fc.array(step, { maxLength: 120, size: 'max' }), async (terms, plan) => {
      const run = new Run(terms);
      const events = [];
      let second = 0;
      for (const { gap, t, device, restarts, ticks } of plan) {
        second += gap;
        if (ticks) run.stepsBy(second);
        if (restarts) run.restart();
        events.push([second, { t }, device]);
        await run.send(events.slice(-1));
      }
      run.stepsBy(second + 20);
      run.changes = run.changes.filter(({ deviceId }) => deviceId === 'a');
      expect(run.stepsBy(0)).toEqual(
        expectedSteps(
          terms,
          events.filter(([, , device]) => device === 'a'),
          second + 20,
        ),
      );
      expect(run.state.size).toBeLessThan(60);
    }),
    { numRuns: 150 },
  );
});
