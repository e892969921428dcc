import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { range } from '#testing';
import { at, run, Trial } from './testing/run.js';

const ROW =
  '{"i":7,"f":2.0,"big":9223372036854775807,"text":"12","on":true,"none":null,"Deep":{"list":[1],"0":"zero"},"when":"2030-01-31T09:00+01:00"}';
const BERLIN = "AT TIME ZONE 'Europe/Berlin'";
const timed = (...rows) => rows.map((row, second) => ({ ts: at(second + 1), ...row }));

test.each(
  [
    ['i / 2', 3],
    ['-i / 2', -3],
    ['i / f', 3.5],
    ['i % 4 + 2 * 3', 9],
    ['GetType(f * 2)', 'float'],
    ['CAST(big - 1 AS nvarchar(max))', '9223372036854775806'],
    ['CAST(-9223372036854775808 AS nvarchar(max))', '-9223372036854775808'],
    ['text + 1', 13],
    ["text + '1'", '121'],
    ['i & 5 | 8', 13],
    ['~on', false],
    ['text > 9', true],
    ["text > '9'", false],
    ['on = 1', true],
    ['i !< 7', true],
    ['none + 1', null],
    ['NOT (none = 1)', null],
    ['none = 1 OR i = 7', true],
    ['i NOT IN (1, none)', null],
    ['i BETWEEN none AND 7', null],
    ['i BETWEEN none AND 6', false],
    ['i BETWEEN 7 AND 7', true],
    ["[when] = CAST('2030-01-31T08:00:00Z' AS datetime)", true],
    ['deep.[0]', 'zero'],
    ['i.inner', null],
    ['"text"', '12'],
    ['"no such field"', 'no such field'],
    ["GetRecordPropertyValue(feed, 'Deep').list", [1]],
    ['CASE text WHEN deep THEN 1 WHEN 12 THEN 2 END', 2],
    ['COALESCE(none, i, 1 / 0)', 7],
    ['CAST(-2.9 AS bigint)', -2],
    ['TRY_CAST(deep AS bigint)', null],
    ["REGEXMATCH('a Fan', 'f.n')", 3],
    ["N'it''s' /* a /* nested */ comment */", "it's"],
    ['constructor', null],
    [`[when] ${BERLIN}`, '2030-01-31T09:00:00.0000000+01:00'],
    [`'2030-07-01 12:00' ${BERLIN} AT TIME ZONE 'america/new_york'`, '2030-07-01T06:00:00.0000000-04:00'],
    [`'1800-01-01T00:00Z' ${BERLIN}`, '1800-01-01T00:53:00.0000000+00:53'],
    [`none ${BERLIN}`, null],
    [`[when] ${BERLIN} = [when] AT TIME ZONE 'Asia/Tokyo'`, true],
    [`DATEPART(hour, '2030-07-01T04:00Z' ${BERLIN})`, 6],
    [`DATENAME(weekday, '2030-06-30T22:30Z' ${BERLIN})`, 'Monday'],
    [`DATEADD(day, 1, '2030-03-30 06:00' ${BERLIN})`, '2030-03-31T06:00:00.0000000+02:00'],
    [`DATEADD(hour, 24, '2030-03-30 06:00' ${BERLIN})`, '2030-03-31T07:00:00.0000000+02:00'],
    [`DATEDIFF(hour, '2030-10-26 22:00' ${BERLIN}, '2030-10-27 06:00' ${BERLIN})`, 9],
    [`DATEDIFF(day, '2030-06-30T21:30Z' ${BERLIN}, '2030-06-30T22:30Z')`, 1],
  ].map(([sql, value]) => [sql.replace(/(?<!\w)on\b/, '[on]'), value]),
)('%s is %j', async (sql, value) => {
  expect(await run(`SELECT (${sql}) AS x FROM feed`, [ROW])).toMatchObject({ rows: [{ x: value }], failures: [] });
});

test.each([
  ['i / 0', /Division by zero/],
  ['big + 1', /too large for a bigint/],
  ['1e308 * 10', /too large for a float/],
  ["CAST('warm' AS float)", /Expected a number, not "warm"/],
  ['CAST(i AS datetime)', /DATEADD/],
  [`'2030-03-31 02:30' ${BERLIN}`, /does not exist in Europe.Berlin/],
  [`'9999-12-31T23:30Z' ${BERLIN}`, /outside the years/],
  ['deep > 1', /record and a bigint/],
])('%s fails its own row', async (sql, reason) => {
  expect(await run(`SELECT ${sql} AS x FROM feed`, [ROW])).toMatchObject({
    rows: [],
    failures: [{ reason: expect.stringMatching(reason) }],
  });
});

test.each([
  [
    'of columns with one name the leftmost wins',
    'SELECT 0 AS B, *, 9 AS a FROM feed',
    [{ a: 1, b: 2 }],
    [{ B: 0, a: 1 }],
  ],
  [
    'a step may bear the name of its input',
    'WITH feed AS (SELECT a + 1 AS a FROM feed) SELECT a FROM (SELECT * FROM feed) inner_',
    [{ a: 1 }],
    [{ a: 2 }],
  ],
  [
    'two statements may share an output',
    'SELECT a FROM feed; SELECT -a AS a FROM feed',
    [{ a: 1 }],
    [{ a: 1 }, { a: -1 }],
  ],
  ['WHERE may use an alias', 'SELECT a * 2 AS twice FROM feed WHERE twice > 2', [{ a: 1 }, { a: 2 }], [{ twice: 4 }]],
  [
    'so may GROUP BY and HAVING',
    'SELECT a % 2 AS odd, COUNT(*) AS n FROM feed GROUP BY odd, Tumbling(day, 1) HAVING n > 1',
    [{ a: 1 }, { a: 2 }, { a: 3 }],
    [{ odd: 1, n: 2 }],
  ],
  [
    'a key matches with or without its source',
    'SELECT f.a.b, COUNT() FROM feed f GROUP BY A, Tumbling(day, 1)',
    [{ a: { b: 1 } }, { a: { b: 1 } }],
    [{ b: 1, count: 2 }],
  ],
  [
    '2, 2.0 and "2" make two groups',
    'SELECT COUNT(*) AS n FROM feed GROUP BY a, Tumbling(day, 1)',
    ['{"a":2}', '{"a":2.0}', '{"a":"2"}'],
    [{ n: 2 }, { n: 1 }],
  ],
  [
    'PARTITION BY gives a row for each partition',
    'SELECT COUNT(*) AS n FROM feed PARTITION BY PartitionId INTO 4 GROUP BY Tumbling(day, 1)',
    [{ PartitionId: 1 }, {}, {}],
    [{ n: 1 }, { n: 2 }],
  ],
  [
    'text ranks as what it spells, unless it was cast',
    'SELECT MAX(a) AS n, MAX(CAST(a AS nvarchar(max))) AS t FROM feed GROUP BY Tumbling(day, 1)',
    [{ a: '9' }, { a: '10' }],
    [{ n: '10', t: '9' }],
  ],
  [
    'a sum is exact past 2^53',
    'SELECT CAST(SUM(a) AS nvarchar(max)) AS s FROM feed GROUP BY Tumbling(day, 1)',
    [{ a: 2 ** 53 - 1 }, { a: 2 }],
    [{ s: '9007199254740993' }],
  ],
  [
    'percentiles',
    'SELECT PERCENTILE_CONT(0.5) OVER (ORDER BY a) AS c, PERCENTILE_DISC(0.5) OVER (ORDER BY a DESC) AS d FROM feed GROUP BY Tumbling(day, 1)',
    [1, 4, 2, 10].map((a) => ({ a })),
    [{ c: 3, d: 4 }],
  ],
  ['ALL is what SELECT does anyway', 'SELECT ALL a, all FROM feed', [{ a: 1, all: 2 }], [{ a: 1, all: 2 }]],
  [
    "a window's id matches in any letter case",
    "SELECT COUNT(*) AS n FROM feed GROUP BY Windows(Window('day', Tumbling(day, 1))) HAVING System.Window().Id = 'DAY'",
    [{}],
    [{ n: 1 }],
  ],
  [
    'several windows',
    "SELECT System.Window().Id AS id, COUNT(*) AS n FROM feed TIMESTAMP BY ts GROUP BY Windows(Window('s', Tumbling(second, 1)), Window('m', Tumbling(minute, 1)))",
    timed({}, {}),
    [
      { id: 's', n: 1 },
      { id: 's', n: 1 },
      { id: 'm', n: 2 },
    ],
  ],
  [
    '100 ns past the end is the next window',
    'SELECT COUNT(*) AS n FROM feed TIMESTAMP BY ts GROUP BY Tumbling(second, 1)',
    [{ ts: '2030-01-31T08:00:00Z' }, { ts: '2030-01-31T08:00:00.0000001Z' }],
    [{ n: 1 }, { n: 1 }],
  ],
  [
    'weeks end on Monday',
    'SELECT System.Timestamp AS t FROM feed TIMESTAMP BY ts GROUP BY Tumbling(day, 7)',
    timed({}),
    [{ t: '2030-02-04T00:00:00.0000000Z' }],
  ],
  [
    'an analytic function inside an aggregate',
    'SELECT SUM(a - LAG(a) OVER (LIMIT DURATION(hour, 1))) AS rise FROM feed TIMESTAMP BY ts GROUP BY Tumbling(day, 1)',
    timed({ a: 1 }, { a: 3 }, { a: 9 }),
    [{ rise: 8 }],
  ],
  [
    'TopOne over history',
    'SELECT TopOne(n) OVER (ORDER BY a DESC LIMIT DURATION(second, 2)) AS n FROM feed TIMESTAMP BY ts',
    timed({ n: 0, a: 5 }, { n: 1, a: 3 }, { n: 2, a: 1 }),
    [{ n: 0 }, { n: 0 }, { n: 1 }],
  ],
  [
    "a record's properties as rows",
    'SELECT p.PropertyName AS name, p.PropertyValue AS value FROM feed f CROSS APPLY GetRecordProperties(f.a) AS p',
    [{ a: { x: 1 } }],
    [{ name: 'x', value: 1 }],
  ],
  [
    'a pattern reads earlier variables',
    'SELECT * FROM feed TIMESTAMP BY ts MATCH_RECOGNIZE (LIMIT DURATION(minute, 1) MEASURES Max(A.a) AS peak, Classifier() AS path AFTER MATCH SKIP TO NEXT ROW PATTERN (A{2} B) DEFINE B AS B.a < Min(A.a)) AS m',
    timed({ a: 5 }, { a: 7 }, { a: 4 }, { a: 6 }),
    [{ peak: 7, path: ['A', 'A', 'B'] }],
  ],
  [
    'a column outranks the alias that is made of it',
    'SELECT COALESCE(f.a, 0) AS a FROM feed f WHERE a IS NOT NULL',
    [{ a: 1 }, {}],
    [{ a: 1 }],
  ],
  [
    'OUTER APPLY with nothing to add gives NULLs under *',
    'SELECT e.* FROM feed OUTER APPLY GetArrayElements(a) e',
    [{ a: [] }],
    [{ ArrayIndex: null, ArrayValue: null }],
  ],
  [
    'so does a LEFT JOIN of a step',
    'WITH s AS (SELECT b FROM feed WHERE b > 0) SELECT f.a, s.* FROM feed f LEFT JOIN s ON DATEDIFF(second, f, s) = 0',
    [{ a: 1 }],
    [{ a: 1, b: null }],
  ],
])('%s', async (_, query, rows, expected) => {
  const { rows: found, failures } = await run(query, rows);
  expect([found, failures]).toEqual([expected, []]);
});

test('an analytic function sees the rows before a join, unless it reads the other side', async () => {
  const over = 'OVER (LIMIT DURATION(hour, 1))';
  const { rows } = await run(
    `SELECT COUNT(*) ${over} AS events, COUNT(r.k) ${over} AS pairs, CollectTop(1) OVER (ORDER BY f.k LIMIT DURATION(hour, 1)) AS top
     FROM feed f TIMESTAMP BY ts JOIN known r ON f.k = r.k`,
    timed({ k: 1 }, { k: 2 }),
    { reference: { known: [{ k: 2, name: 'two' }] } },
  );
  expect(rows).toMatchObject([{ events: 2, pairs: 1, top: [{ value: { name: 'two' } }] }]);
});

test('a number is written as JavaScript writes it, and a float with its point', () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.integer(), fc.nat(6))), async (parts) => {
      const numbers = parts.map(([digits, places]) => digits / 10 ** places);
      const { texts } = await run(
        'SELECT CAST(n AS float) AS n FROM feed',
        numbers.map((n) => ({ n })),
        { batches: true },
      );
      expect(texts).toEqual(numbers.map((n) => `{"n":${Number.isInteger(n) ? n.toFixed(1) : n}}`));
    }),
  ));

test('CREATE TABLE converts reference data, all of it or none', async () => {
  const query = 'CREATE TABLE limits (Most bigint) SELECT l.most FROM feed f JOIN limits l ON f.a > l.most';
  const rowsWith = async (most) => (await run(query, [{ a: '10' }], { reference: { limits: [{ most }, {}] } })).rows;
  expect(await rowsWith('9')).toEqual([{ most: 9 }]);
  await expect(rowsWith('high')).rejects.toThrow(/A row of "limits".*"high"/);
});

test('times in different zones join by their instants', async () => {
  const query = `SELECT r.n FROM feed f JOIN r ON f.ts ${BERLIN} = r.ts AT TIME ZONE 'Asia/Tokyo'`;
  expect((await run(query, timed({}), { reference: { r: timed({ n: 1 }, { n: 2 }) } })).rows).toEqual([{ n: 1 }]);
});

test('a join tests no pair that its bound on time rules out', async () => {
  const query =
    'SELECT a.n FROM feed a TIMESTAMP BY ts JOIN feed b TIMESTAMP BY ts ON 1 / (b.n - a.n) = 0 AND DATEDIFF(second, a, b) = 2';
  expect(await run(query, timed({ n: 1 }, { n: 2 }, { n: 3 }))).toMatchObject({ rows: [{ n: 1 }], failures: [] });
});

test('the text of a CSV file joins with numbers', async () => {
  const { rows } = await run(
    'SELECT f.id, r.name FROM feed f LEFT JOIN names r ON r.id = f.id',
    [{ id: 7 }, { id: 8 }, {}],
    { reference: { names: [{ id: '7', name: 'seven' }, {}] } },
  );
  expect(rows).toEqual([
    { id: 7, name: 'seven' },
    { id: 8, name: null },
    { id: null, name: null },
  ]);
});

test.each([
  [false, []],
  [true, [{ n: 2 }]],
])('with ignoreCase %s, comparisons, LIKE and keys agree', async (ignoreCase, expected) => {
  const query =
    "SELECT COUNT(*) AS n FROM feed WHERE a = 'ON' AND a LIKE 'O_' AND a IN ('ON') GROUP BY a, Tumbling(day, 1)";
  expect((await run(query, [{ a: 'on' }, { a: 'oN' }], { ignoreCase })).rows).toEqual(expected);
});

test('planted spikes and shifts are flagged for their own key', async () => {
  const reading = (k, n) => ({
    k,
    n,
    ts: at(n),
    v: Math.sin(n * n) + (k === 'b' ? 0 : n === 70 ? 9 : n >= 150 ? 6 : 0),
  });
  const over = 'OVER (PARTITION BY k LIMIT DURATION(minute, 5))';
  const query = `SELECT k, n, AnomalyDetection_SpikeAndDip(v, 99, 60, 'spikes') ${over} AS spike, AnomalyDetection_ChangePoint(v, 99, 60) ${over} AS shift FROM feed TIMESTAMP BY ts`;
  const { rows } = await run(
    query,
    range(200).flatMap((n) => [reading('a', n), reading('b', n)]),
  );
  const flagged = (column) => rows.filter((row) => row[column].IsAnomaly === 1).map(({ k, n }) => `${k}${n}`);
  expect(flagged('spike')).toEqual(expect.arrayContaining(['a70', 'a150']));
  expect(flagged('spike').length).toBeLessThan(8);
  expect(flagged('shift')).toEqual([expect.stringMatching(/^a1[56]\d$/)]);
  expect(rows[0].spike).toEqual({ IsAnomaly: 0, Score: expect.any(Number) });
});

describe('a bad value', () => {
  test.each(['nan', '"NaN"', '-inf', '"ovf"'])('%s in place of a number costs only that reading', async (word) => {
    const query = `SELECT Hall, Shed + 1 AS sum, CAST(Shed AS float) AS shed INTO each FROM feed WHERE Hall > 0 OR Shed > 0
                   SELECT AVG(Shed) AS mean, MAX(Shed) AS most, SUM(Hall) AS hall INTO sums FROM feed GROUP BY Tumbling(day, 1)`;
    const { outputs, failures } = await run(query, [`{"Hall":17.5,"Shed":${word}}`, '{"Hall":0,"Shed":4}']);
    expect(failures).toEqual([]);
    expect(outputs.each[0]).toEqual({ Hall: 17.5, sum: null, shed: null });
    expect(outputs.sums).toEqual([{ mean: 4, most: 4, hall: 17.5 }]);
  });

  test('costs its own event in its own branch, and each step counts what it did', async () => {
    const query = `WITH hot AS (SELECT a FROM feed TIMESTAMP BY ts WHERE k = 1)
                   SELECT SUM(a) AS s, COUNT(*) AS n INTO sums FROM hot GROUP BY Tumbling(day, 1) SELECT a INTO copies FROM hot`;
    const { outputs, failures, engine } = await run(query, [
      ...timed({ k: 1, a: 1 }, { k: 1, a: 'x' }, { k: 2 }),
      { k: 1 },
    ]);
    expect(outputs).toEqual({ sums: [{ s: 1, n: 1 }], copies: [{ a: 1 }, { a: 'x' }] });
    expect(failures).toMatchObject([
      { step: 'sums', outputs: ['sums'], cause: { offset: 1 } },
      { step: 'feed', outputs: ['sums', 'copies'], cause: { offset: 3 } },
    ]);
    expect(Object.fromEntries(engine.counters)).toMatchObject({
      feed: { in: 4, out: 3, failed: 1 },
      hot: { in: 3, out: 2, filtered: 1 },
      sums: { in: 2, out: 1, failed: 1 },
    });
  });

  test('in a group costs that row alone', async () => {
    const { rows, failures } = await run('SELECT 6 / SUM(a) AS x FROM feed GROUP BY k, Tumbling(day, 1)', [
      { k: 1, a: 0 },
      { k: 2, a: 2 },
    ]);
    expect([rows, failures]).toMatchObject([[{ x: 3 }], [{ cause: { isSummary: true } }]]);
  });

  test('that multiplies without end is refused', async () => {
    const query =
      'SELECT COUNT(*) AS n FROM feed f CROSS APPLY GetArrayElements(f.a) x CROSS APPLY GetArrayElements(f.a) y GROUP BY Tumbling(day, 1)';
    expect((await run(query, [{ a: range(5000) }])).failures[0].reason).toMatch(/over 200000 rows/);
  });

  test('that multiplies is refused also where its rows have waited for their time', async () => {
    const query = `WITH x AS (SELECT f.a FROM feed f CROSS APPLY GetArrayElements(f.a) e),
                        y AS (SELECT a, LAG(1) OVER (LIMIT DURATION(second, 1)) AS p FROM x)
                   SELECT p FROM y CROSS APPLY GetArrayElements(y.a) e WHERE e.ArrayValue < 0`;
    expect((await run(query, [{ a: range(500) }])).failures[0].reason).toMatch(/over 200000 rows/);
  });
});

test("a function's chance and clock follow from the row: the same on a replay, and different for each row and call", async () => {
  const functions = { id: 'function main() { return Math.random() + "@" + Date.now(); }' };
  const ids = async (restores) =>
    (
      await run('SELECT udf.id() AS a, udf.id() AS b FROM feed TIMESTAMP BY ts', [...timed({}), ...timed({})], {
        functions,
        restores,
      })
    ).rows.flatMap(Object.values);
  const first = await ids(false);
  expect(await ids(true)).toEqual(first);
  expect(new Set(first).size).toBe(4);
  expect(first[0]).toMatch(new RegExp(`@${Date.parse(at(1))}$`));
});

describe('state', () => {
  const QUERIES = [
    ...['Tumbling(second, 10)', 'Hopping(second, 10, 2)', 'Sliding(second, 10)', 'Session(second, 2, 5)'].map(
      (window) => `SELECT Collect(n) AS ns FROM feed GROUP BY k, ${window}`,
    ),
    'SELECT LAG(n) OVER (PARTITION BY k LIMIT DURATION(second, 10)) FROM feed',
    'SELECT a.n FROM feed a JOIN feed b ON a.k = b.k AND DATEDIFF(second, a, b) BETWEEN 0 AND 10',
    'SELECT * FROM feed MATCH_RECOGNIZE (LIMIT DURATION(second, 10) PARTITION BY k MEASURES A.n AS n AFTER MATCH SKIP TO NEXT ROW PATTERN (A B)  DEFINE B AS B.n < 0)',
  ];

  test.each(QUERIES)('is bounded by the windows, though each key is new: %s', async (query) => {
    const trial = await Trial.of(query, { partitions: 1 });
    const sizes = range(10).map((round) => {
      for (const n of range(600).map((n) => 10_000 + round * 600 + n))
        trial.push('feed', { k: n, n }, { arrival: n / 10 });
      trial.save();
      return Buffer.concat([...trial.saved.values()]).length;
    });
    expect(Math.max(...sizes)).toBeLessThan(2.5 * sizes[0]);
    const texts = ['stores', 'progress'].map((key) => trial.saved.get(key));
    expect(trial.state.savedBytes).toBe(sizes.at(-1) - Buffer.concat(texts).length);
  });

  test.each(QUERIES)('a checkpoint writes only what changed: %s', async (query) => {
    const trial = await Trial.of(query, { partitions: 1 });
    for (const n of range(3000)) trial.push('feed', { k: n % 1000, n }, { arrival: 1 + n / 2000 });
    trial.advance(2.6);
    const written = () => Buffer.concat(trial.save().flatMap(([, value]) => value ?? [])).length;
    const whole = written();
    trial.push('feed', { k: 5, n: 0 }, { arrival: 2.6 });
    expect(written()).toBeLessThan(whole / 20);
  });
});
