import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Wakeup } from '#core/base';
import { planOf } from '../job.js';
import { lookBackMsOf } from './look-back.js';
import { TaskReferences } from './task-references.js';
import { VersionWindow } from './version-window.js';

const STEP_MS = 1000;

/** Each change is a row's id, which is negative for a deletion. One is made every second. */
function storeOf(changes, sinceMs = 0) {
  const all = [];
  const open = new Map();
  for (const [index, id] of changes.entries()) {
    const fromMs = (index + 1) * STEP_MS;
    const rowId = Math.abs(id);
    const version = {
      rowId,
      fromMs,
      untilMs: id < 0 ? fromMs : Infinity,
      json: id < 0 ? undefined : `${id}@${fromMs}`,
    };
    if (open.get(rowId)?.json) open.get(rowId).untilMs = fromMs;
    open.set(rowId, version);
    all.push(version);
  }
  const kept = all.filter(({ untilMs }) => untilMs > sinceMs);
  const changedMs = Math.max(sinceMs, changes.length * STEP_MS);
  const store = {
    versionsRead: 0,
    rowsAt: (ms) => kept.filter(({ fromMs, untilMs }) => fromMs <= Math.max(ms, sinceMs) && ms < untilMs),
  };
  const read = (versions) => ((store.versionsRead += versions.length), versions);
  const source = {
    name: 'limits',
    maxBytes: 1e6,
    timeline: async () => ({ definitionId: 1, sinceMs, changedMs, knownMs: 1e12 }),
    recordOf: (_key, json) => json,
    versions: {
      lastChangeMs: async (_, ms) => Math.max(sinceMs, kept.findLast(({ fromMs }) => fromMs <= ms)?.fromMs ?? 0),
      timeOfChange: async (_, ms, count) => kept.filter(({ fromMs }) => fromMs > ms)[count - 1]?.fromMs ?? changedMs,
      rowsAt: (_, ms, endedByMs = Infinity) => read(store.rowsAt(ms).filter(({ untilMs }) => untilMs <= endedByMs)),
      changes: (_, afterMs, upToMs) => read(kept.filter(({ fromMs }) => fromMs > afterMs && fromMs <= upToMs)),
    },
  };
  return Object.assign(store, { source });
}

function taskOn(source, lookBackMs = 0, report = async (problem) => expect.fail(problem)) {
  const rows = new Set();
  const engine = {
    changeReference(_name, { added, dropped }) {
      for (const row of dropped) expect(rows.delete(row)).toBe(true);
      for (const row of added) rows.add(row);
    },
  };
  const news = new Wakeup();
  const windows = new Map([['limits', new VersionWindow(source, lookBackMs)]]);
  const references = new TaskReferences({ fixed: new Map(), windows }, { news, report }, new AbortController().signal);
  return {
    rows,
    replay: (ms) => references.prepareReplay(ms, engine),
    async reach(ms) {
      while (!references.reach(ms, engine)) await news.wait(Infinity);
    },
    seenAt: (ms) => [...rows].filter((row) => row.fromMs <= ms && ms < row.untilMs).map(({ record }) => record),
  };
}

test('an event sees the rows of its arrival, in whatever order events and replays come', async () => {
  const id = fc.constantFrom(1, 2, 3, 4, -1, -2);
  const changes = fc.tuple(fc.array(id, { minLength: 1 }), fc.integer({ min: 0, max: 4000 }));
  const event = fc.record({
    ms: fc.integer({ min: -10, max: 8100 }).map((half) => half * 500),
    isReplay: fc.boolean(),
  });
  const inputs = [changes, fc.nat(500), fc.constantFrom(0, 600_000), fc.array(event)];
  await fc.assert(
    fc.asyncProperty(...inputs, async ([pattern, length], since, lookBackMs, events) => {
      const store = storeOf(
        Array.from({ length }, (_, at) => pattern[at % pattern.length]),
        since * STEP_MS,
      );
      const task = taskOn(store.source, lookBackMs);
      const expected = (ms) => store.rowsAt(ms).map(({ json }) => json);
      for (const { ms, isReplay } of events) {
        await (isReplay ? task.replay(ms) : task.reach(ms));
        expect(task.seenAt(ms).sort()).toEqual(expected(ms).sort());
        if (!isReplay) expect(task.seenAt(ms - lookBackMs).sort()).toEqual(expected(ms - lookBackMs).sort());
      }
    }),
    { numRuns: 200 },
  );
});

test('a long history is read once and never held whole, and a long silence is passed over', async () => {
  const store = storeOf(Array.from({ length: 20_000 }, (_, at) => 1 + (at % 10)));
  const task = taskOn(store.source);
  for (let second = 0; second <= 10_000; second += 50) {
    await task.reach(second * STEP_MS);
    expect(task.rows.size).toBeLessThan(1500);
  }
  expect(store.versionsRead).toBe(10_000);
  await task.reach(19_000 * STEP_MS);
  expect(store.versionsRead).toBeLessThan(11_100);
});

test('a task waits, and says why, while the rows are over the limit', async () => {
  const { source } = storeOf([1, 2, 3]);
  source.maxBytes = 5;
  const problems = [];
  const task = taskOn(source, 0, async (problem) => void (problems.push(problem), (source.maxBytes = 100)));
  await task.reach(5000);
  expect(problems).toEqual([expect.stringMatching(/"limits".*TIDEGATE_MAX_REFERENCE_BYTES/), null]);
  expect(task.seenAt(5000)).toHaveLength(3);
});

test('the clock of a job that carries values passes no time whose rows are still unknown', async () => {
  let knownMs = 10_000;
  const { source } = storeOf([1]);
  const timeline = async () => ({ ...(await source.timeline()), knownMs });
  const windows = new Map([['limits', new VersionWindow({ ...source, timeline }, 120_000)]]);
  const held = { news: new Wakeup(), report: async (problem) => expect.fail(problem) };
  const references = new TaskReferences(
    { fixed: new Map(), windows, joinsAtClock: true },
    held,
    new AbortController().signal,
  );
  const stepFrom = async (clockMs) => {
    const engine = { clock: clockMs * 1000, isHolding: true, changeReference() {} };
    for (let ms; ; await held.news.wait(Infinity)) if ((ms = references.nextClockMs(20_000, engine))) return ms;
  };
  expect(await stepFrom(5000)).toBe(10_000);
  knownMs = 25_000;
  expect(await stepFrom(10_000)).toBe(20_000);
});

test.each([
  ['SELECT COUNT(*) AS n FROM feed f JOIN limits l ON f.k = l.k GROUP BY Tumbling(hour, 1)', 0],
  ['WITH w AS (SELECT k FROM feed GROUP BY k, Tumbling(minute, 10)) SELECT w.k FROM w JOIN limits l ON w.k = l.k', 11],
  [
    'WITH w AS (SELECT k, TIME_IN_STATE(v = 1) AS s FROM feed GROUP BY k, Tumbling(minute, 1)) SELECT w.s FROM w JOIN limits l ON w.k = l.k',
    2,
  ],
  [
    'WITH w AS (SELECT LAG(k) OVER (LIMIT DURATION(day, 7)) AS k FROM feed) SELECT w.k FROM w JOIN limits l ON w.k = l.k',
    1,
  ],
])('%s looks back %i minutes', (query, minutes) => {
  const plan = planOf({ query }, { maxSqlBytes: 1e5, maxSqlDepth: 99 });
  expect(lookBackMsOf(plan, 'limits', { name: 'exact' }) / 60_000).toBeCloseTo(minutes);
});
