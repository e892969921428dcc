import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { at, multiset, run, START_MS, Trial } from '../testing/run.js';

const COUNTS =
  'SELECT System.Timestamp() AS [end], COUNT(*) AS n FROM feed TIMESTAMP BY ts GROUP BY TumblingWindow(second, 10)';
const KEYED_COUNTS = COUNTS.replace('SELECT', 'SELECT sender,').replace('GROUP BY', 'OVER sender GROUP BY sender,');
const seconds = (from, to, step = 1) =>
  Array.from({ length: Math.ceil((to - from) / step) }, (_, index) => from + index * step);

/** A device that reads at these times, by a clock that is `ahead`, and whose events take a tenth of a second. */
const device = (sender, times, { ahead = 0, sendsAt = (time) => time } = {}) =>
  times.map((time) => ({ sender, time: time + ahead, arrival: sendsAt(time) + 0.1 }));

/** With `ticks`, the clock also moves between the events, as it does for a job that is caught up. */
async function live(events, { query = COUNTS, until = 1000, ticks = true, ...options } = {}) {
  const trial = await Trial.of(query, { partitions: 4, pages: 100, ...options });
  let clock = 0;
  const tickTo = (end) => {
    for (; ticks && clock + 0.3 < end; clock += 0.3) trial.advance(clock);
    trial.advance(end);
  };
  for (const { time, n, ...cause } of events.toSorted((a, b) => a.arrival - b.arrival)) {
    tickTo(cause.arrival);
    trial.push('feed', { ts: at(time), sender: cause.sender, n }, cause);
  }
  tickTo(until);
  const delays = trial.rows.map(({ end }, index) => trial.sentAt[index] - (Date.parse(end) - START_MS) / 1000);
  const lateSenders = [...new Set(trial.failures.map(({ sender }) => sender))];
  return Object.assign(trial, { delays, lateSenders, counted: trial.rows.reduce((sum, { n }) => sum + n, 0) });
}

describe('exact', () => {
  const steady = device('good', seconds(0.5, 200));

  test('in steady traffic a window closes about 5 s after the slowest sender has passed its end, though three partitions are empty', async () => {
    for (const [events, behind] of [
      [steady, 0],
      [[...steady, ...device('slow', seconds(0.5, 200), { ahead: -20 })], 20],
    ]) {
      const { delays } = await live(events, { until: 200 });
      expect(delays.length).toBeGreaterThan(15);
      for (const delay of delays) expect(delay - behind).toSatisfy((wait) => wait >= 5 && wait < 7);
    }
  });

  test.each([-60, -30, -6, 30, 300])(
    'a device whose clock is off by %i s is counted, and makes no other late',
    async (ahead) => {
      for (const step of [1, 7]) {
        const events = [...steady, ...device('off', seconds(2, 200, step), { ahead })];
        expect(await live(events)).toMatchObject({ counted: events.length, lateSenders: [] });
      }
    },
  );

  test('so is a slow one that speaks only every few minutes, beside others or alone', async () => {
    const slow = device('slow', seconds(1, 900, 240), { ahead: -60 });
    for (const events of [slow, [...slow, ...device('good', seconds(0.5, 900))]])
      expect(await live(events)).toMatchObject({ counted: events.length, lateSenders: [] });
  });

  test('senders with no name are told apart by their lag', async () => {
    const events = [...device(undefined, seconds(0.5, 200)), ...device(undefined, seconds(1, 200), { ahead: -50 })];
    expect(await live(events)).toMatchObject({ counted: events.length, lateSenders: [] });
  });

  test.each([-1.8e9, -3600, -90, 400, 3e7])(
    'one that is off by %i s makes no other late, holds none back, and loses nothing',
    async (ahead) => {
      const wrong = device('wrong', seconds(20, 200), { ahead });
      const { lateSenders, counted, failures, delays } = await live([...steady, ...wrong]);
      expect(lateSenders).toEqual(['wrong']);
      expect(counted + failures.length).toBe(steady.length + wrong.length);
      expect(Math.max(...delays.slice(0, 15))).toBeLessThan(7);
    },
  );

  test.each(['alone', 'with all others'])(
    'what a device sends again after an outage of 30 s, %s, is counted',
    async (who) => {
      const sendsAt = (time) => (time > 50 && time < 80 ? 80 + time / 1000 : Math.max(time, time > 50 ? 80.2 : 0));
      const events = [
        ...device('good', seconds(0.5, 200), who === 'alone' ? {} : { sendsAt }),
        ...device('cut off', seconds(0, 200), { sendsAt }),
      ];
      expect(await live(events)).toMatchObject({ counted: events.length, lateSenders: [] });
    },
  );

  test.each([
    ['one device', steady],
    ['a slow one too', [...steady, ...device('slow', seconds(1, 200), { ahead: -60 })]],
    ['one event', device('good', [199])],
    ['events of last year', device('old', seconds(0.5, 200), { ahead: -3e7 })],
  ])('in silence the last window appears within 45 s: %s', async (_, events) => {
    expect(await live(events, { until: 244 })).toMatchObject({ counted: events.length, lateSenders: [] });
  });

  test('a device that has stopped holds the others back for under 45 s, and is forgotten in the end', async () => {
    const { delays } = await live([...device('good', seconds(0.5, 900)), ...device('gone', seconds(0, 20))], {
      until: 900,
    });
    expect(Math.max(...delays)).toBeLessThan(45);
    expect(delays.at(-1)).toBeLessThan(7);
  });

  test.each([[[602, 632, 652]], [[635, 652]]])(
    'a backlog agrees with live reading when the last good clock is forgotten, at 637 s, beside a wrong one at %j',
    async (times) => {
      const events = [...device('gone', [0]), ...device('wrong', times, { ahead: -270 })];
      for (const ticks of [true, false])
        expect(await live(events, { query: COUNTS.replace('10', '60'), ticks })).toMatchObject({ counted: 3 });
    },
  );

  test('old events that are uploaded quickly, a few seconds out of order, are counted, and so is the next upload', async () => {
    const upload = (sender, day, start) =>
      device(sender, seconds(0, 20_000, 10), { ahead: day * 86_400, sendsAt: (time) => start + time / 1000 });
    const events = [...upload('a', -9, 0), ...upload('b', -9, 3), ...upload('a', -8, 100)];
    expect(await live(events, { ticks: false })).toMatchObject({ counted: events.length, lateSenders: [] });
  });

  describe("a job that reads another's windows", () => {
    const SUMS = 'SELECT SUM(n) AS n FROM feed TIMESTAMP BY ts GROUP BY HoppingWindow(second, 120, 10)';
    const off = (ahead, until = 400) => device('off', seconds(0.5, until), { ahead });
    const good = device('good', seconds(0.5, 400));

    // Each list of events is one task of the first job.
    describe.each([
      ['all devices fall silent', [good]],
      ['one falls silent', [[...good, ...off(0, 200)]]],
      ['a clock is slow', [[...good, ...off(-60)]]],
      ["a slow clock holds back one of the other's tasks, and falls silent", [good, off(-60, 300)]],
      ['old events are uploaded', [device('old', seconds(0.5, 900), { ahead: -3e7, sendsAt: (time) => time / 900 })]],
    ])('counts them all when %s', (name, tasks) => {
      test.each([10, 60])('with windows of %i s', async (size) => {
        const rows = [];
        for (const [task, events] of tasks.entries()) {
          const first = await live(events, { query: COUNTS.replace('10', size) });
          for (const [index, { end, n }] of first.rows.entries()) {
            const time = (Date.parse(end) - START_MS) / 1000;
            rows.push({ sender: `1/${task}`, isRelayed: true, time, n, arrival: first.sentAt[index] + 0.6 });
          }
        }
        for (const ticks of [true, false]) {
          const { counted, failures } = await live(rows, { query: SUMS, ticks });
          expect([counted, failures]).toEqual([12 * tasks.flat().length, []]);
        }
      });
    });

    test('waits no longer for rows that were passed on at once', async () => {
      const events = steady.map((event) => ({ ...event, isRelayed: true }));
      expect(await live(events, { until: 244 })).toMatchObject({ counted: events.length });
    });
  });

  test('an event counts at its own time while its window is open, and is late once that is sent', async () => {
    const { rows, failures } = await live([
      ...steady,
      { sender: 'good', time: 101, arrival: 114 },
      { sender: 'good', time: 102, arrival: 117 },
    ]);
    expect(rows.filter(({ n }) => n !== 10)).toEqual([{ end: '2030-01-31T08:01:50.0000000Z', n: 11 }]);
    expect(failures).toMatchObject([{ isLate: true, reason: expect.stringMatching(/08:01:42.*08:01:50/) }]);
  });

  test('one message that is 50 s slow delays nobody for long', async () => {
    const good = device('good', seconds(0.5, 900));
    const { delays } = await live([...good, { sender: 'odd', time: 52, arrival: 102 }], { until: 900 });
    expect(Math.max(...delays)).toBeLessThan(13);
  });

  test('a clock that is set back an hour holds no other', async () => {
    const set = [...device('set', seconds(0.5, 100)), ...device('set', seconds(100.5, 200), { ahead: -3600 })];
    expect(Math.max(...(await live([...steady, ...set], { until: 200 })).delays)).toBeLessThan(7);
  });

  test('an upload loses no rows to a sender that spoke a while before it', async () => {
    const upload = ['a', 'b', 'c'].flatMap((sender) =>
      device(sender, seconds(0, 6000, 5), { ahead: -86_400, sendsAt: (time) => 30 + time / 700 }),
    );
    const query = COUNTS.replace('second, 10', 'minute, 1');
    expect(await live([...device('earlier', [1]), ...upload], { query })).toMatchObject({
      counted: 3601,
      failures: [],
    });
  });

  describe('where windows are keyed by the sender', () => {
    const query = KEYED_COUNTS;
    const delaysOf = ({ rows, delays }, sender) => delays.filter((_, index) => rows[index].sender === sender);
    const upload = (from, to, start) =>
      device('odd', seconds(from, to, 60), { sendsAt: (time) => start + (time - from) / 20_000 });
    const WEEK = 7 * 86_400;

    test.each([
      ['is an hour slow', device('odd', seconds(20, 200), { ahead: -3600 })],
      ['is 50 s slow', device('odd', seconds(20, 200), { ahead: -50 })],
      ['is a day fast', device('odd', seconds(20, 200), { ahead: 86_400 })],
      [
        'is set back an hour',
        [...device('odd', seconds(0, 100)), ...device('odd', seconds(100, 200), { ahead: -3600 })],
      ],
      ['is set right', [...device('odd', seconds(0, 100), { ahead: -1e9 }), ...device('odd', seconds(100, 200))]],
      ['has a week of readings', upload(-WEEK, 0, 50)],
      ['sends those beside new ones', [...device('odd', seconds(0, 200)), ...upload(-WEEK, -100, 50)]],
      ['falls silent', device('odd', seconds(0, 50))],
    ])('a sensor that %s has each window counted once, and delays nobody', async (_, odd) => {
      const outcome = await live([...steady, ...odd], { query, until: 260 });
      expect(outcome).toMatchObject({ counted: steady.length + odd.length, failures: [] });
      expect(new Set(outcome.rows.map(({ sender, end }) => sender + end)).size).toBe(outcome.rows.length);
      expect(Math.max(...delaysOf(outcome, 'good').slice(0, -1))).toBeLessThan(7);
    });

    test("an event is late only by its own sender's clock, and that is named by its key", async () => {
      const { failures } = await live([...steady, { sender: 'good', time: 102, arrival: 117 }], { query });
      expect(failures).toMatchObject([{ isLate: true, sender: 'good' }]);
    });

    test.each([
      ['LAG(n) OVER (PARTITION BY sender LIMIT DURATION(second, 5)) AS n FROM $', [{ n: null }, { n: null }]],
      ['SUM(n) OVER (PARTITION BY sender LIMIT DURATION(second, 5)) AS n FROM $', [{ n: 1 }, { n: 2 }]],
      ['ISFIRST(second, 5) OVER (PARTITION BY sender) AS n FROM $', [{ n: 1 }, { n: 1 }]],
      [
        `* FROM $ MATCH_RECOGNIZE (LIMIT DURATION(second, 5) PARTITION BY sender MEASURES A.n AS n
         AFTER MATCH SKIP TO NEXT ROW PATTERN (A B) DEFINE A AS A.n = 1, B AS B.n = 2) AS m`,
        [],
      ],
    ])('a new clock inherits no history from one that has gone: %s', async (select, rows) => {
      const query = `SELECT ${select.replace('$', 'feed TIMESTAMP BY ts OVER sender')}`;
      const events = [
        { sender: 'odd', n: 1, time: 0, arrival: 0 },
        { sender: 'odd', n: 2, time: -86_400, arrival: 20_000 },
      ];
      for (const restores of [false, true])
        expect((await live(events, { query, ticks: false, until: 30_000, restores })).rows).toEqual(rows);
    });

    test('a sender that has gone leaves nothing behind', async () => {
      const trial = await live(steady, { query, ticks: false, until: 10_000 });
      trial.save();
      const { stores } = JSON.parse(trial.saved.get('stores').toString('utf8', 1));
      const tables = stores.filter(([name]) => name.endsWith('.table')).map(([, id]) => `~${id}`);
      expect(tables.length).toBeGreaterThan(1);
      expect([...trial.saved.keys()].filter((key) => tables.includes(key.split('/')[0]))).toEqual([]);
    });
  });

  test('a query that needs no order loses nothing and waits for nothing', async () => {
    const events = [0, -1e6, 1e6].map((time, arrival) => ({ sender: 'any', time, arrival }));
    expect(await live(events, { query: 'SELECT ts FROM feed TIMESTAMP BY ts' })).toMatchObject({
      sentAt: [0, 1, 2],
      failures: [],
    });
  });

  test('one on arrival time needs no tolerance, and counts an event that Kafka showed late', async () => {
    const trial = await Trial.of(COUNTS.replace('TIMESTAMP BY ts', ''), { partitions: 1 });
    trial.push('feed', {}, { arrival: 9 });
    trial.advance(10.001);
    expect(trial.rows).toMatchObject([{ n: 1 }]);
    trial.push('feed', {}, { arrival: 9.9 });
    expect(trial.finish()).toMatchObject({ rows: [{ n: 1 }, { n: 1 }], failures: [] });
  });

  test('on a file the order does not matter', async () => {
    const { rows } = await run(
      COUNTS,
      [3601, 1, 3602, 2].map((time) => ({ ts: at(time) })),
    );
    expect(rows).toMatchObject([{ n: 2 }, { n: 2 }]);
  });
});

describe.each([
  { name: 'exact' },
  { name: 'adjust', outOfOrderSeconds: 2 },
  { name: 'drop', lateArrivalSeconds: 20 },
  { name: 'adjust', lateArrivalSeconds: -1 },
])('%j', (policy) => {
  const event = fc.record({
    sender: fc.constantFrom('a', 'b', 'c', undefined),
    isRelayed: fc.boolean(),
    partition: fc.integer({ min: 0, max: 1 }),
    arrival: fc.integer({ min: 0, max: 3000 }).map((tenths) => tenths / 10),
    lag: fc.oneof(fc.integer({ min: -3, max: 8 }), fc.integer({ min: -400, max: 400 })),
  });
  const events = fc
    .array(event, { maxLength: 40, size: 'max' })
    .map((all) => all.map(({ lag, ...event }) => ({ ...event, time: event.arrival - lag })));
  const query = fc.constantFrom(
    ...[COUNTS, KEYED_COUNTS].flatMap((query) => [query, query.replace('Tumbling', 'Sliding')]),
  );

  test('a backlog, restored after every event, gives the same rows and dead letters as live reading did', () =>
    fc.assert(
      fc.asyncProperty(events, query, async (events, query) => {
        const outcome = async (options) => {
          const { rows, failures } = await live(events, { query, policy, partitions: 2, until: 800, ...options });
          return [multiset(rows), failures.map(({ cause }) => cause.offset)];
        };
        expect(await outcome({ ticks: false, restores: true })).toEqual(await outcome({ ticks: true }));
      }),
      { numRuns: 100 },
    ));

  test('the watermark never falls, and no window is sent twice', () =>
    fc.assert(
      fc.asyncProperty(events, async (events) => {
        const trial = await Trial.of(COUNTS, { policy, partitions: 2, restores: true });
        const watermarks = events
          .toSorted((a, b) => a.arrival - b.arrival)
          .map(({ time, ...cause }) => (trial.push('feed', { ts: at(time) }, cause), trial.engine.watermark));
        expect(watermarks).toEqual(watermarks.toSorted((a, b) => (a < b ? -1 : 1)));
        const ends = trial.finish().rows.map(({ end }) => end);
        expect(ends).toEqual([...new Set(ends)].sort());
      }),
    ));
});

test('under adjust, a silent partition holds results back by the tolerance for late arrival', async () => {
  const { delays } = await live(device('good', seconds(0.5, 100)), {
    policy: { name: 'adjust', lateArrivalSeconds: 20 },
  });
  for (const delay of delays) expect(delay).toSatisfy((wait) => wait > 20 && wait < 22);
  expect(delays).toHaveLength(10);
});

describe('in a time zone', () => {
  const inBerlin = (window, times) =>
    run(
      `SELECT System.Timestamp() AS [end], COUNT(*) AS n FROM feed TIMESTAMP BY ts GROUP BY ${window}`,
      times.map((ts) => ({ ts })),
      { timeZone: 'Europe/Berlin' },
    );
  const hours = (from, count) =>
    seconds(0, count).map((hour) => new Date(Date.parse(from) + hour * 3_600_000).toISOString());

  test.each([
    [
      'TumblingWindow(day, 1)',
      hours('2030-03-30T23:30Z', 24),
      [
        ['2030-03-31T22:00', 23],
        ['2030-04-01T22:00', 1],
      ],
    ],
    [
      'TumblingWindow(day, 1)',
      hours('2030-10-26T22:30Z', 26),
      [
        ['2030-10-27T23:00', 25],
        ['2030-10-28T23:00', 1],
      ],
    ],
    [
      'HoppingWindow(day, 2, 1)',
      hours('2030-10-26T22:30Z', 26),
      [
        ['2030-10-27T23:00', 25],
        ['2030-10-28T23:00', 26],
        ['2030-10-29T23:00', 1],
      ],
    ],
    ['TumblingWindow(hour, 1)', ['2030-07-01 12:30'], [['2030-07-01T11:00', 1]]],
  ])('%s follows the clocks', async (window, times, expected) => {
    expect((await inBerlin(window, times)).rows.map(({ end, n }) => [end.slice(0, 16), n])).toEqual(expected);
  });

  test('a time that occurs twice or never is reported, not guessed', async () => {
    const { failures } = await inBerlin('TumblingWindow(day, 1)', ['2030-10-27T02:30', '2030-03-31T02:30']);
    expect(failures.map(({ reason }) => reason)).toEqual([
      expect.stringMatching(/occurs twice/),
      expect.stringMatching(/does not exist/),
    ]);
  });
});
