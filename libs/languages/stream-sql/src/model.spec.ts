import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { at, multiset, run, Trial } from './testing/run.js';

const small = (min, max) => fc.integer({ min, max });
/** `t` is in seconds. Each event arrives within the tolerance of its time, so live none is late. */
const events = fc
  .array(
    fc.record({
      t: small(0, 40),
      delay: small(0, 4),
      k: fc.constantFrom('a', 'b'),
      v: fc.option(small(0, 5)),
      side: fc.constantFrom('feed', 'other'),
    }),
    { maxLength: 25 },
  )
  .map((all) =>
    all.sort((a, b) => a.t + a.delay - b.t - b.delay).map((event, n) => ({ ...event, n, ts: at(event.t) })),
  );
const mode = fc.record({ isLive: fc.boolean(), restores: fc.boolean(), batches: fc.boolean(), hasOver: fc.boolean() });

async function rowsOf(query, all, { isLive, hasOver, ...way }, inputOf = () => 'feed') {
  // A query that keeps the keys apart then has a timeline for each.
  const text = hasOver ? query.replaceAll('TIMESTAMP BY ts', 'TIMESTAMP BY ts OVER k') : query;
  const trial = await Trial.of(text, { ...way, partitions: isLive ? 1 : undefined });
  for (const event of all) trial.push(inputOf(event), event, { arrival: event.t + event.delay, sender: event.k });
  if (isLive) trial.advance(1000);
  else trial.finish();
  expect(trial.failures).toEqual([]);
  expect(trial.engine.isHolding).toBe(false);
  return multiset(trial.rows);
}

const inOrder = (all) => all.toSorted((a, b) => a.t - b.t);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const AGGREGATES = {
  'COUNT(*)': (rows) => rows.length,
  'SUM(v)': (_, values) => (values.length ? sum(values) : null),
  'AVG(v)': (_, values) => (values.length ? sum(values) / values.length : null),
  'MAX(v)': (_, values) => (values.length ? Math.max(...values) : null),
  'COUNT(DISTINCT v)': (_, values) => new Set(values).size,
  'Collect(v)': (_, values) => values,
};
const aggregates = fc.subarray(Object.keys(AGGREGATES), { minLength: 1 });
const columnsOf = (names, over = '') => names.map((name, index) => `${name} ${over} AS a${index}`).join();
const resultsOf = (names, rows) =>
  Object.fromEntries(
    names.map((name, index) => [
      `a${index}`,
      AGGREGATES[name](
        rows,
        rows.flatMap(({ v }) => v ?? []),
      ),
    ]),
  );

const between = (rows, start, end) => rows.filter(({ t }) => t > start && t <= end);
const secondsWhere = (test) => Array.from({ length: 120 }, (_, second) => second - 20).filter(test);
/** The start is a multiple of every size here, counted from the origin. */
const size = fc.constantFrom(1, 2, 3, 4, 5, 6, 10, 12);

function sessionsOf(rows, timeout, longest) {
  const sessions = [];
  for (const row of rows) {
    if (!(row.t <= sessions.at(-1)?.end))
      sessions.push({ rows: [], cut: Math.ceil((row.t + longest) / longest) * longest });
    const session = sessions.at(-1);
    session.rows.push(row);
    session.end = Math.min(session.cut, row.t + timeout);
  }
  return sessions.map(({ end, rows }) => [end, rows]);
}

/** Each gives the windows of one key, from its rows and from all rows. */
const windows = fc.oneof(
  fc.tuple(size, small(-2, 2)).map(([size, offset]) => ({
    sql: `TumblingWindow(second, ${size}, ${offset})`,
    of: (rows) =>
      secondsWhere((end) => (end - offset) % size === 0).map((end) => [end, between(rows, end - size, end)]),
  })),
  fc.tuple(size, size, small(-2, 2)).map(([size, hop, offset]) => ({
    sql: `HoppingWindow(second, ${size}, ${hop}, ${offset})`,
    of: (rows) => secondsWhere((end) => (end - offset) % hop === 0).map((end) => [end, between(rows, end - size, end)]),
  })),
  size.map((size) => ({
    sql: `SlidingWindow(second, ${size})`,
    of: (rows) =>
      secondsWhere((end) => rows.some(({ t }) => t === end || t + size === end)).map((end) => [
        end,
        between(rows, end - size, end),
      ]),
  })),
  fc.tuple(size, size).map(([timeout, longest]) => ({
    sql: `SessionWindow(second, ${timeout}, ${longest}) OVER (PARTITION BY k)`,
    of: (rows) => sessionsOf(rows, timeout, longest),
  })),
  fc.tuple(size, size).map(([timeout, longest]) => ({
    sql: `SessionWindow(second, ${timeout}, ${longest})`,
    of: (rows, all) =>
      sessionsOf(all, timeout, longest).map(([end, shared]) => [end, shared.filter((row) => rows.includes(row))]),
  })),
  fc.constant({
    sql: 'System.Timestamp()',
    of: (rows) => secondsWhere(() => true).map((end) => [end, between(rows, end - 1, end)]),
  }),
);

function windowed(all, window, names) {
  return ['a', 'b'].flatMap((k) =>
    window
      .of(
        inOrder(all).filter((event) => event.k === k),
        inOrder(all),
      )
      .filter(([, rows]) => rows.length > 0)
      .map(([end, rows]) => ({ k, end, ...resultsOf(names, rows) })),
  );
}

test('every window gives what a naive model does, on files and live, restored or not', () =>
  fc.assert(
    fc.asyncProperty(events, windows, aggregates, mode, async (all, window, names, mode) => {
      const query = `SELECT k, System.Timestamp() AS [end], ${columnsOf(names)} FROM feed TIMESTAMP BY ts GROUP BY k, ${window.sql}`;
      expect(await rowsOf(query, all, mode)).toEqual(
        multiset(windowed(all, window, names).map((row) => ({ ...row, end: at(row.end) }))),
      );
    }),
    { numRuns: 600 },
  ));

test('so does a window over the rows of another', () =>
  fc.assert(
    fc.asyncProperty(events, windows, windows, mode, async (all, first, second, mode) => {
      const query = `WITH counts AS (SELECT k, COUNT(*) AS v FROM feed TIMESTAMP BY ts GROUP BY k, ${first.sql})
                     SELECT k, System.Timestamp() AS [end], SUM(v) AS a0 FROM counts GROUP BY k, ${second.sql}`;
      const counts = windowed(all, first, ['COUNT(*)']).map(({ k, end, a0 }) => ({ k, t: end, v: a0 }));
      expect(await rowsOf(query, all, mode)).toEqual(
        multiset(windowed(counts, second, ['SUM(v)']).map((row) => ({ ...row, end: at(row.end) }))),
      );
    }),
    { numRuns: 300 },
  ));

test('so do inner and left joins', () =>
  fc.assert(
    fc.asyncProperty(events, small(-6, 6), small(0, 8), fc.boolean(), mode, async (all, low, width, isOuter, mode) => {
      const high = low + width;
      const query = `SELECT l.n AS l, r.n AS r, System.Timestamp() AS time FROM feed l TIMESTAMP BY ts
                     ${isOuter ? 'LEFT' : ''} JOIN other r TIMESTAMP BY ts ON l.v = r.v AND DATEDIFF(second, l, r) BETWEEN ${low} AND ${high}`;
      const expected = all
        .filter(({ side }) => side === 'feed')
        .flatMap((l) => {
          const matches = all.filter(
            (r) => r.side === 'other' && r.v !== null && r.v === l.v && r.t - l.t >= low && r.t - l.t <= high,
          );
          if (isOuter && matches.length === 0) return { l: l.n, r: null, time: at(l.t + Math.max(0, high)) };
          return matches.map((r) => ({ l: l.n, r: r.n, time: at(Math.max(l.t, r.t)) }));
        });
      expect(await rowsOf(query, all, mode, ({ side }) => side)).toEqual(multiset(expected));
    }),
    { numRuns: 400 },
  ));

test('so does a chain of joins, whichever source bounds the third', () =>
  fc.assert(
    fc.asyncProperty(
      events,
      small(-5, 5),
      small(-5, 5),
      fc.constantFrom('a', 'b'),
      mode,
      async (all, first, second, anchor, mode) => {
        const query = `SELECT a.n AS a, b.n AS b, c.n AS c FROM feed a TIMESTAMP BY ts
                     JOIN feed b TIMESTAMP BY ts ON a.k = b.k AND DATEDIFF(second, a, b) BETWEEN ${first} AND ${first + 2}
                     JOIN feed c TIMESTAMP BY ts ON DATEDIFF(second, c, ${anchor}) >= ${second} AND ${second + 2} > DATEDIFF(second, c, ${anchor})`;
        const pairs = all.flatMap((a) =>
          all.filter((b) => a.k === b.k && b.t - a.t >= first && b.t - a.t <= first + 2).map((b) => ({ a, b })),
        );
        const expected = pairs.flatMap((pair) =>
          all
            .filter((c) => [second, second + 1].includes(pair[anchor].t - c.t))
            .map((c) => ({ a: pair.a.n, b: pair.b.n, c: c.n })),
        );
        expect(await rowsOf(query, all, mode)).toEqual(multiset(expected));
      },
    ),
    { numRuns: 150 },
  ));

test('so do analytic functions', () =>
  fc.assert(
    fc.asyncProperty(events, size, small(1, 3), aggregates, mode, async (all, size, offset, names, mode) => {
      const over = `OVER (PARTITION BY k LIMIT DURATION(second, ${size}) WHEN side = 'feed')`;
      const query = `SELECT n, LAG(v, ${offset}, -1) ${over} AS lag, LAST(n) ${over} AS last, ISFIRST(second, ${size}) OVER (PARTITION BY k) AS first,
                            ${columnsOf(names, over)} FROM feed TIMESTAMP BY ts`;
      const expected = inOrder(all).map((row, index, ordered) => {
        const own = ordered.slice(0, index + 1).filter(({ k }) => k === row.k);
        const history = own.filter(({ side, t }) => side === 'feed' && row.t - t <= size);
        const lagged = history.filter((earlier) => earlier !== row).at(-offset);
        const first = +(own.find(({ t }) => Math.ceil(t / size) === Math.ceil(row.t / size)) === row);
        return {
          n: row.n,
          lag: lagged ? lagged.v : -1,
          last: history.at(-1)?.n ?? null,
          first,
          ...resultsOf(names, between(history, row.t - size, row.t)),
        };
      });
      expect(await rowsOf(query, all, mode)).toEqual(multiset(expected));
    }),
    { numRuns: 300 },
  ));

const pattern = fc.letrec((tie) => ({
  pattern: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('A', 'B', '.'),
    fc.tuple(tie('pattern'), fc.constantFrom(' ', ' | '), tie('pattern')).map((parts) => `(${parts.join('')})`),
    fc
      .tuple(tie('pattern'), fc.constantFrom('*', '+', '?', '{2}', '{1,2}', '{2,}'))
      .map(([part, count]) => `((${part})${count})`),
  ),
})).pattern;

test('MATCH_RECOGNIZE finds, for each start, the shortest match that a regular expression does', () =>
  fc.assert(
    fc.asyncProperty(events, pattern, size, mode, async (all, middle, size, mode) => {
      const query = `SELECT * FROM feed TIMESTAMP BY ts MATCH_RECOGNIZE (LIMIT DURATION(second, ${size}) MEASURES First(n) AS first, Last(n) AS last
                     AFTER MATCH SKIP TO NEXT ROW PATTERN (A ${middle} B) DEFINE A AS A.k = 'a', B AS B.k = 'b') AS m`;
      const expression = new RegExp(`^A${middle.replaceAll(' ', '')}B$`, 'i');
      const expected = inOrder(all).flatMap((start, from, ordered) => {
        const spelt = (to) =>
          ordered
            .slice(from, to + 1)
            .map(({ k }) => k)
            .join('');
        const end = ordered.find(({ t }, to) => to >= from && t - start.t <= size && expression.test(spelt(to)));
        return end ? { first: start.n, last: end.n } : [];
      });
      expect(await rowsOf(query, all, mode)).toEqual(multiset(expected));
    }),
    { numRuns: 300 },
  ));

test('a restored run adds floats to the same last digit, and sends rows in the same order', () =>
  fc.assert(
    fc.asyncProperty(events, windows, async (all, window) => {
      const query = `SELECT k, SUM(v / 7.0 + n * 1e-9) AS s, STDEV(n / 3.0) AS d FROM feed TIMESTAMP BY ts GROUP BY k, ${window.sql}`;
      expect((await run(query, all, { restores: true })).rows).toEqual((await run(query, all, { batches: true })).rows);
    }),
    { numRuns: 200 },
  ));

test('rows whose ways part and meet again keep the order of their events, however they are batched', async () => {
  const query = 'SELECT n FROM feed WHERE n % 2 = 0 SELECT -n AS n FROM feed WHERE n % 3 = 0';
  const { rows } = await run(query, [{ n: 2 }, { n: 3 }, { n: 4 }, { n: 6 }], { batches: true });
  expect(rows.map(({ n }) => n)).toEqual([2, -3, 4, 6, -6]);
});

test('a long run of a repeated variable tries its conditions no more often for each row than a short one', async () => {
  const query = `SELECT * FROM feed MATCH_RECOGNIZE (LIMIT DURATION(day, 1) MEASURES First(A.n) AS first, Max(A.n) AS most
                 AFTER MATCH SKIP TO NEXT ROW PATTERN (A+ B) DEFINE A AS udf.tried(A.n) >= 0, B AS B.n < 0) AS m`;
  const trial = await Trial.of(query, { functions: { tried: 'function main(n) { return n; }' }, pages: 100 });
  const calls = vi.spyOn(trial.functions, 'call');
  for (let n = 0; n <= 200; n++) trial.push('feed', { n: n < 200 ? n : -1 });
  expect(trial.finish().rows).toEqual(Array.from({ length: 200 }, (_, first) => ({ first, most: 199 })));
  expect(calls.mock.calls.length).toBeLessThan(3 * 200);
});

test.each([
  'SELECT k, SUM(n) AS n FROM feed GROUP BY k, SlidingWindow(second, 100) HAVING COUNT(*) = 2',
  'SELECT a.n, b.n AS m FROM feed a JOIN feed b ON a.k = b.k AND DATEDIFF(second, a, b) BETWEEN 1 AND 100',
  'SELECT k, n FROM feed WHERE LAG(n, 1) OVER (PARTITION BY k LIMIT DURATION(second, 100)) = k',
])('a run reads only the state that its events need, and gives the same rows: %s', async (query) => {
  const options = { partitions: 1, batches: true, pages: 1000 };
  const keys = Array.from({ length: 20_000 }, (_, k) => k);
  const first = await Trial.of(query, options);
  for (const k of keys) first.push('feed', { k, n: k }, { arrival: 1 });
  first.advance(2);
  first.save();
  const second = await Trial.of(query, { ...options, saved: first.saved, isEarly: true });
  for (const trial of [first, second]) {
    trial.push('feed', { k: 0, n: -0 }, { arrival: 3 });
    trial.advance(3.5);
  }
  expect(second.rows).toHaveLength(1);
  expect(second.state.readBytes).toBeLessThan(second.state.savedBytes / 2);
  for (const trial of [first, second]) {
    for (const k of keys.slice(1)) trial.push('feed', { k, n: -k }, { arrival: 4 });
    trial.finish();
  }
  expect(second.rows).toHaveLength(keys.length);
  expect(second.rows).toEqual(first.rows);
});

test('by arrival, LAG gives each row at once, and the same as from a file', () =>
  fc.assert(
    fc.asyncProperty(events, mode, async (all, { restores, batches }) => {
      const query = 'SELECT n, LAG(n) OVER (PARTITION BY k LIMIT DURATION(second, 5)) AS earlier FROM feed';
      const arriving = all.map(({ n, k, t, delay }) => ({ n, k, EventEnqueuedUtcTime: at(t + delay) }));
      const live = await Trial.of(query, { partitions: 1, restores, batches });
      for (const event of arriving) live.push('feed', event);
      live.flush();
      expect(live.rows).toEqual((await run(query, arriving)).rows);
    }),
  ));

test('a cast to datetime loses no digit, and takes any year', async () => {
  const times = ['2030-01-31T08:15:09.1234567Z', '2030-01-31T08:15:09.123456Z', '9999-12-31T23:59:59.000001Z'];
  const { rows } = await run(
    'SELECT CAST(t AS datetime) AS t FROM feed',
    times.map((t) => ({ t })),
    { batches: true },
  );
  expect(rows.map(({ t }) => t)).toEqual(times.map((time) => `${time.slice(0, -1).padEnd(27, '0')}Z`));
});
