import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isoParts, wallMsOf } from '#core/base';
import { at, run } from '../testing/run.js';
import { parseDateTime } from './date-time.js';

const feedOf = (...values) => values.map((a) => ({ a }));
const reasonsOf = ({ failures }) => failures.map(({ reason }) => reason);

describe.each([false, true])('text comes back as it was written (restored: %s)', (restores) => {
  test.each([
    ['007', '123456E4'],
    ['9', '10.50'],
    ['007', '7'],
    ['89490200001234567890', '89490200001234567891'],
    ['2030-01-31T09:30:00+02:00', '2030-01-31T08:00:00Z'],
  ])('%s ranks below %s', async (least, most) => {
    const query = 'SELECT MIN(a) AS least, MAX(a) AS most FROM feed GROUP BY TumblingWindow(day, 1)';
    for (const feed of [feedOf(least, null, most), feedOf(most, least)])
      expect((await run(query, feed, { restores })).rows).toEqual([{ least, most }]);
  });

  test.each([
    'SELECT PERCENTILE_DISC(1) OVER (ORDER BY a) AS most FROM feed GROUP BY TumblingWindow(day, 1)',
    'SELECT MAX(a) OVER (LIMIT DURATION(day, 1)) AS most FROM feed',
    `SELECT * FROM feed MATCH_RECOGNIZE (LIMIT DURATION(day, 1) MEASURES Max(A.a) AS most
     AFTER MATCH SKIP TO NEXT ROW PATTERN (A{3}) DEFINE A AS A.a > 0) AS m`,
  ])('%s', async (query) => {
    expect((await run(query, feedOf('9', '010', '8'), { restores })).rows.at(-1)).toEqual({ most: '010' });
  });
});

test('the shorter way to read a time agrees with the parser', () => {
  const texts = fc.stringMatching(
    /^2026-(01-31|02-29|W01-4|1-2)[Tt ](0|08|24):(00|5|60)(:(00|5|60|61))?([.,]\d{0,9})?(Z|z| UTC|\+01|-0130|\+01:0|\+24|5|5Z)?$/,
  );
  fc.assert(
    fc.property(texts, (text) => {
      const [parts, time] = [isoParts(text), parseDateTime(text, {})];
      const ticks = Number(parts?.fraction.padEnd(7, '0').slice(0, 7));
      expect(time && [time.ms, time.ticks]).toEqual(
        parts && [wallMsOf(parts) - (parts.offsetMs ?? 0) + Math.floor(ticks / 1e4), ticks % 1e4],
      );
    }),
    { numRuns: 5000 },
  );
});

test.each(['2026-01-01T0:01:01Z', '20260101T010101+01', '2026-W01-4T00:01:01,0Z', '2026-001T00:01:01Z'])(
  '%s is a time to TIMESTAMP BY',
  async (a) => {
    const { rows } = await run('SELECT System.Timestamp() AS t FROM feed TIMESTAMP BY a', feedOf(a));
    expect(rows).toEqual([{ t: '2026-01-01T00:01:01.0000000Z' }]);
  },
);

describe('a local time that occurs twice', () => {
  const [a, berlin] = ['2026-10-25T02:30:00', { timeZone: 'Europe/Berlin' }];
  const live = ['00:30:01', '01:30:01'].map((time) => ({ a, EventEnqueuedUtcTime: `2026-10-25T${time}Z` }));

  test.each([
    'SELECT DATEPART(hour, System.Timestamp()) AS hour FROM feed TIMESTAMP BY a',
    'SELECT DATEPART(hour, CAST(a AS datetime)) AS hour FROM feed',
    'SELECT DATEPART(hour, a) AS hour FROM feed WHERE a < System.Timestamp()',
    'SELECT DATEPART(hour, MAX(a)) AS hour FROM feed GROUP BY TumblingWindow(minute, 1)',
    'CREATE TABLE feed (a datetime) SELECT DATEPART(hour, a) AS hour FROM feed',
  ])('is the one nearer to its arrival: %s', async (query) => {
    expect(await run(query, live, berlin)).toMatchObject({ rows: [{ hour: 0 }, { hour: 1 }], failures: [] });
  });

  test('is a fault where no arrival is known', async () => {
    expect(reasonsOf(await run('SELECT a FROM feed TIMESTAMP BY a', feedOf(a), berlin))).toEqual([
      `${a} occurs twice in Europe/Berlin. Add its offset.`,
    ]);
  });

  test.each(['f.a', 'CAST(f.a AS datetime)'])('is found by a join on %s', async (key) => {
    const query = `SELECT s.n FROM feed f JOIN shifts s ON ${key} = s.a`;
    const { rows } = await run(query, live, { ...berlin, reference: { shifts: [{ a, n: 1 }] } });
    expect(rows).toEqual([{ n: 1 }, { n: 1 }]);
  });
});

test('CREATE TABLE tells of each event that it keeps out', async () => {
  const trial = await run('CREATE TABLE feed (A float) SELECT a FROM feed', [...feedOf('1.5', 'heavy', null), {}]);
  expect(trial.rows).toEqual(feedOf(1.5, null));
  expect(reasonsOf(trial)).toEqual([
    'CREATE TABLE declares "A" as float. Expected a number, not "heavy".',
    'CREATE TABLE declares "A", which the event lacks.',
  ]);
  expect(trial.engine.counters.get('feed')).toMatchObject({ in: 4, out: 2, failed: 2, filtered: 0 });
});

test('the policy adjust tells of an event that is too far ahead', async () => {
  const feed = [299, 301].map((seconds) => ({ a: at(seconds), EventEnqueuedUtcTime: at(0) }));
  const trial = await run('SELECT a FROM feed TIMESTAMP BY a', feed, { policy: { name: 'adjust' } });
  expect(trial.rows).toEqual(feedOf(at(299)));
  expect(reasonsOf(trial)).toEqual([expect.stringMatching(/^Early: its time is 2030-01-31T08:05:01/)]);
});

test('a field whose name is empty can be read', async () => {
  const { rows } = await run('SELECT [].Total FROM feed', [{ '': { Total: 2173.5 } }]);
  expect(rows).toEqual([{ Total: 2173.5 }]);
});
