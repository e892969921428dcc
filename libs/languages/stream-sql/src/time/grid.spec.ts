import fc from 'fast-check';
import { expect, test } from 'vitest';
import { multiset, run, Trial } from '../testing/run.js';

const MINUTE_MS = 60_000;
const QUARTER_MS = 15 * MINUTE_MS;
const iso = (ms) => new Date(ms).toISOString();
const every = (minutes, from, count) =>
  Array.from({ length: count }, (_, index) => Date.parse(from) + index * minutes * MINUTE_MS);
const queryOf = (window) =>
  `SELECT System.Timestamp() AS [end], COUNT(*) AS n FROM feed TIMESTAMP BY ts GROUP BY ${window}`;
const shown = ({ rows }) => rows.map(({ end, n }) => `${end.slice(8, 16)} ${n}`).join(', ');
const SHIFTS = 'TumblingWindow(hour, 8, 6)';

// There is an event in each half hour.
test.each([
  ['Europe/Berlin', SHIFTS, '2030-03-30T13:15Z', 46, '30T21:00 16, 31T04:00 14, 31T12:00 16'],
  ['Europe/Berlin', SHIFTS, '2030-10-26T12:15Z', 50, '26T20:00 16, 27T05:00 18, 27T13:00 16'],
  ['Europe/Berlin', 'HoppingWindow(hour, 8, 4, 6)', '2030-10-26T20:15Z', 18, '27T00:00 8, 27T05:00 18, 27T09:00 10'],
  ['Europe/Berlin', 'TumblingWindow(hour, 1)', '2030-10-26T23:15Z', 6, '27T00:00 2, 27T01:00 2, 27T02:00 2'],
  ['Europe/Berlin', 'TumblingWindow(hour, 2)', '2030-10-26T22:15Z', 10, '27T00:00 4, 27T03:00 6'],
  ['Europe/Berlin', 'TumblingWindow(minute, 480, 150)', '2030-03-31T00:15Z', 4, '31T01:00 2, 31T08:30 2'],
  ['Europe/Berlin', 'TumblingWindow(minute, 45)', '2030-03-31T00:15Z', 3, '31T00:30 1, 31T01:00 1, 31T01:45 1'],
  ['Europe/Berlin', 'TumblingWindow(minute, 45)', '2030-10-27T00:15Z', 4, '27T00:15 1, 27T01:15 2, 27T02:00 1'],
  ['Asia/Kolkata', 'TumblingWindow(hour, 1)', '2030-01-01T00:15Z', 3, '01T00:30 1, 01T01:30 2'],
  ['Asia/Kathmandu', SHIFTS, '2030-01-01T00:00Z', 2, '01T00:15 1, 01T08:15 1'],
])('in %s, %s from %s follows the clocks', async (timeZone, window, from, count, expected) => {
  const events = every(30, from, count).map((ms) => ({ ts: iso(ms) }));
  expect(shown(await run(queryOf(window), events, { timeZone }))).toBe(expected);
});

test('ISFIRST counts its intervals on the same clocks', async () => {
  const events = every(60, '2030-07-01T04:30Z', 4).map((ms) => ({ ts: iso(ms) }));
  const { rows } = await run('SELECT ISFIRST(hour, 8) AS f FROM feed TIMESTAMP BY ts', events, {
    timeZone: 'Europe/Berlin',
  });
  expect(rows.map(({ f }) => f)).toEqual([1, 0, 1, 0]);
});

/** Each has what the clocks show at each quarter of an hour around a change, in minutes since a midnight. */
const NIGHTS = [
  ['Europe/Berlin', '2030-03-31'],
  ['Europe/Berlin', '2030-10-27'],
  ['America/St_Johns', '2030-11-03'],
  ['America/Santiago', '2030-09-08'],
  ['America/Santiago', '2030-04-07'],
  ['Australia/Lord_Howe', '2030-04-07'],
  ['Australia/Lord_Howe', '2030-10-06'],
  ['Antarctica/Troll', '2030-03-31'],
  ['Antarctica/Troll', '2030-10-27'],
  ['Pacific/Chatham', '2030-04-07'],
].map(([timeZone, day]) => {
  const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  const ticks = every(15, iso(Date.parse(day) - 300 * QUARTER_MS), 600).map((ms) => ({
    ms,
    wall: Date.parse(`${format.format(ms)}Z`) / MINUTE_MS,
  }));
  return { timeZone, dayMs: Date.parse(day), ticks };
});

/** Walks along the clocks, and gives each window's start and end. */
function windowsOf(ticks, size, hop, offset) {
  const isEnd = (wall) => (wall - offset) % hop === 0;
  if (hop <= 60) {
    const ends = ticks.filter(({ wall }) => isEnd(wall)).map(({ ms }) => ms);
    return ends.map((end) => [ends.findLast((start) => start <= end - size * MINUTE_MS) ?? -Infinity, end]);
  }
  const reaching = (wanted) => ticks.find(({ wall }) => wall >= wanted).ms;
  const walls = Array.from({ length: 580 }, (_, index) => ticks[0].wall + 15 * index).filter(isEnd);
  const windows = walls.map((wall) => [reaching(wall - size), reaching(wall)]);
  return windows.filter(([, end], index) => end !== windows[index - 1]?.[1]);
}

test('windows end where a walk along the clocks says, on nights when those change', () =>
  fc.assert(
    fc.asyncProperty(
      fc.nat(NIGHTS.length - 1),
      fc.constantFrom(30, 60, 90, 120, 180, 480, 720, 1440),
      fc.constantFrom(0, 1, 2, 1.5),
      fc.constantFrom(0, 30, 150, 360, -120),
      fc.array(fc.tuple(fc.integer({ min: -60, max: 40 }), fc.integer({ min: -1, max: 1 })), { size: 'medium' }),
      async (night, hop, hops, offset, places) => {
        const { timeZone, dayMs, ticks } = NIGHTS[night];
        const size = hop * (hop <= 60 ? Math.ceil(hops) || 1 : hops || 1);
        const window = hops ? `HoppingWindow(minute, ${size}, ${hop}` : `TumblingWindow(minute, ${size}`;
        const times = places.map(([quarter, ms]) => dayMs + quarter * QUARTER_MS + ms);
        const events = times.map((ms) => ({ ts: iso(ms) }));
        const { rows } = await run(queryOf(`${window}, ${offset})`), events, { timeZone, batches: true });
        const expected = windowsOf(ticks, size, hop, offset)
          .map(([start, end]) => ({ end: iso(end), n: times.filter((ms) => ms > start && ms <= end).length }))
          .filter(({ n }) => n > 0);
        expect(multiset(rows)).toEqual(multiset(expected));
      },
    ),
    { numRuns: 250 },
  ));

/** This is how the first release stored the counts of its open panes. */
function storedByFirstRelease(firedAt, counts) {
  const micros = (time) => Date.parse(time) * 1000;
  const parts = Object.entries(counts).map(([due, n]) => [micros(due), [], [n], 'feed', 0, 0, null, null, 0]);
  const state = { progress: { firedAt: [['output/window0', micros(firedAt)]] }, 'output/window0/parts/0': parts };
  return Object.entries(state).map(([key, value]) => [key, Buffer.from(`\x02${JSON.stringify(value)}`)]);
}

// There is an event in each hour, also among those that were counted.
test.each([
  [
    SHIFTS,
    ['2030-07-01T06:00Z', { '2030-07-01T14:00Z': 3 }],
    ['2030-07-01T09:30Z', 19],
    '01T14:00 8, 01T20:00 6, 02T04:00 8',
  ],
  [
    'HoppingWindow(hour, 8, 4)',
    ['2030-07-01T08:00Z', { '2030-07-01T08:00Z': 4, '2030-07-01T12:00Z': 1 }],
    ['2030-07-01T09:30Z', 21],
    '01T12:00 8, 01T16:00 8, 01T20:00 8, 02T00:00 8, 02T02:00 8, 02T06:00 8, 02T10:00 4',
  ],
  [
    'TumblingWindow(minute, 1440, 150)',
    ['2030-03-30T01:30Z', { '2030-03-31T01:30Z': 22 }],
    ['2030-03-31T00:00Z', 3],
    '31T01:00 24, 01T00:30 1',
  ],
])('%s that the first release left open ends whole, and then follows the zone', async (window, stored, next, rows) => {
  for (const restores of [false, true]) {
    const saved = storedByFirstRelease(...stored);
    const trial = await Trial.of(queryOf(window), { timeZone: 'Europe/Berlin', saved, restores });
    for (const ms of every(60, ...next)) trial.push('feed', { ts: iso(ms) });
    expect(shown(trial.finish())).toBe(rows);
  }
});
