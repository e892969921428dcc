import { expect, test } from 'vitest';
import { planOf } from './job.js';
import { readingStartFor } from './rebuild.js';

const LIMITS = { maxSqlBytes: 1000, maxSqlDepth: 50 };

// Each time is a minute before the end of a window in which the clocks go back.
test.each([
  ['TumblingWindow(day, 1)', 'Europe/Berlin', '2026-10-25T23:59+01:00', '2026-10-25T00:00+02:00'],
  ['HoppingWindow(day, 2, 1)', 'America/New_York', '2026-11-01T23:59-05:00', '2026-10-31T00:00-04:00'],
  ['TumblingWindow(day, 1)', 'Antarctica/Troll', '2026-10-25T23:59+00:00', '2026-10-25T00:00+02:00'],
])('%s in %s is read from its start on a long day', (window, timeZone, time, start) => {
  const plan = planOf({ query: `SELECT COUNT(*) AS n FROM feed GROUP BY ${window}`, timeZone }, LIMITS);
  expect(readingStartFor(Date.parse(time), plan).getTime()).toBeLessThanOrEqual(Date.parse(start));
});
