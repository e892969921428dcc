import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { encodeHeaders, RecordView } from '#core/events';
import { encode, Engine, toJson } from '#languages/stream-sql';
import { EventDecoder } from '../event-decoder.js';
import { planOf, policyOf } from '../job.js';
import { QueryInputs } from './query-inputs.js';
import { RecordBlock } from './record-block.js';

const START_MS = Date.UTC(2030, 0);
const headers = encodeHeaders([]);

const often = (usual, rare) => fc.oneof({ arbitrary: usual, weight: 8 }, rare);
const rare = fc.constantFrom('null', 'true', '"2"', '"é"', '{"v":1}', '2.0', '-0', '1e1', '4294967296', '1,"x":1', '');
const event = fc.record({
  k: often(fc.constantFrom('"x"', '"y"', '"X"'), rare),
  v: often(fc.constantFrom('0', '1', '2', '2.5', '-3', '2.2500000000000000'), rare),
  lagMs: often(fc.nat(3000), fc.constantFrom(-400_000, 100_000, NaN)),
  sender: fc.constantFrom('x', 'y', null),
});
const blocks = fc.array(
  fc.record({
    events: fc.array(event, { minLength: 1, maxLength: 30 }),
    isMuted: fc.constantFrom(true, undefined),
    gapMs: fc.nat(2),
  }),
  { maxLength: 4 },
);

function viewsOf(events, arrivalMs, firstOffset) {
  const views = events.map(({ k, v, lagMs, sender }, at) => {
    const body = Buffer.from(`{"ts":${JSON.stringify(new Date(arrivalMs - lagMs))},"K":${k},"data":{"v":${v}}}`);
    const key = sender && Buffer.from(sender);
    return RecordView.of({ stream: 'feed', partition: 1, offset: firstOffset + at, arrivalMs, key, headers, body });
  });
  const bytes = Buffer.concat(views.map((view) => view.bytes));
  let shift = 0;
  for (const view of views) {
    for (const place of ['keyAt', 'keyEnd', 'bodyAt', 'headersAt', 'end']) if (view[place] >= 0) view[place] += shift;
    [shift, view.bytes] = [view.end, bytes];
  }
  return views;
}

/** All that the events do to a run, either as blocks or each through the JSON reader. */
function outcomeOf(terms, batches, asBlocks) {
  const plan = planOf(terms, { maxSqlBytes: 1e5, maxSqlDepth: 99 });
  const said = [];
  const sink = {
    write: (_, record, { cause }) => said.push([toJson(record), cause.offset]),
    fail: ({ reason, cause }) => said.push([reason, cause.offset]),
  };
  const [policy, isFirstPhase] = [policyOf(terms), !terms.policy && terms.query.includes('GROUP')];
  const engine = new Engine(plan, { sink, policy, isFirstPhase, partitionsOf: isFirstPhase ? undefined : () => 1 });
  const rows = vi.spyOn(engine, 'push');
  const reading = { input: plan.inputs[0], stream: { name: 'feed' } };
  const [inputs, decoder] = [new QueryInputs(plan, [reading], engine, 9), new EventDecoder(reading, engine, 9)];
  let arrivalMs = START_MS;
  for (const [at, { events, isMuted, gapMs }] of batches.entries()) {
    const block = new RecordBlock();
    arrivalMs += terms.policy ? 1000 * gapMs : gapMs;
    if (terms.policy) engine.advance(arrivalMs, () => false);
    for (const view of viewsOf(events, arrivalMs, 100 * at)) {
      const sender = terms.query.includes('TIMESTAMP') && policy.name === 'exact' ? view.key?.toString() : undefined;
      if (asBlocks) expect(block.add(view, undefined, false)).toBe(true);
      else decoder.push(view, { stream: 'feed', partition: 1, offset: view.offset, arrivalMs, sender, isMuted });
    }
    while (!block.isEmpty) block.start = inputs.push(block, isMuted, () => at % 2 === 0);
    if (isFirstPhase && gapMs === 2) said.push(encode(engine.takeDigest()));
  }
  const state = terms.policy && engine.takeChanges();
  if (terms.policy) engine.finish(() => false);
  const digest = encode(terms.policy ? [...engine.counters] : engine.takeDigest());
  return { outcome: { said, state, digest }, rows: rows.mock.calls.length };
}

const PICKED = `WITH picked AS (SELECT k AS kind, data AS held, missing FROM feed TIMESTAMP BY ts WHERE data.v <> 1),
                     flat AS (SELECT KIND, held.v AS heat, missing FROM picked),
                     low AS (SELECT heat, kind FROM flat WHERE heat < 2 OR kind = 'y'),
                     high AS (SELECT * FROM flat WHERE heat >= 2)`;
const JOIN = `${PICKED} SELECT l.kind, h.heat / l.heat AS share, h.missing
              FROM low l LEFT JOIN high h ON l.kind = h.kind AND DATEDIFF(second, l, h) BETWEEN 0 AND 1`;

test.each([
  [`SELECT * FROM feed WHERE k = 'x' AND data.v > 1`],
  [`SELECT k FROM feed WHERE 2 <= data.v AND k <> 'y' OR missing = 1`],
  [`SELECT k FROM feed WHERE k IN ('y', '2', 'é') AND data.v BETWEEN 1.0 AND 2.25`],
  [`SELECT k FROM feed WHERE data.v IN (0, 10) OR data.v < -1`, { ignoreCase: true }],
  [
    `SELECT k, AVG(data.v), COUNT(*) AS n FROM feed TIMESTAMP BY ts WHERE k <> 'y' GROUP BY k, TumblingWindow(second, 1)`,
  ],
  [`SELECT k, MIN(data.v), MAX(data.v), COUNT(data.v) AS n FROM feed GROUP BY k, HoppingWindow(millisecond, 4, 2)`],
  [
    `SELECT COUNT(k) AS n FROM feed TIMESTAMP BY ts GROUP BY k, data.v, TumblingWindow(second, 2)`,
    { ignoreCase: true },
  ],
  [`SELECT SUM(data.v) FROM feed TIMESTAMP BY ts GROUP BY SessionWindow(second, 1, 3)`],
  [JOIN, { policy: 'exact' }],
  [JOIN, { policy: 'drop', outOfOrderSeconds: 1 }],
  [JOIN, { policy: 'adjust', outOfOrderSeconds: 1, lateArrivalSeconds: 2 }],
  [`${PICKED} SELECT heat INTO a FROM low SELECT 1 / heat AS n INTO b FROM flat UNION SELECT heat AS n FROM high`],
  [`${PICKED} SELECT kind, SUM(heat) FROM flat GROUP BY kind, TumblingWindow(second, 1)`],
  [`WITH a AS (SELECT data.v FROM feed) SELECT v, LAG(v) OVER (LIMIT DURATION(second, 2)) FROM a`, { policy: 'exact' }],
])('columns give the rows, failures, counters and sums that single events do: %s', (query, options) => {
  const rows = { asBlocks: 0, singly: 0 };
  fc.assert(
    fc.property(blocks, (batches) => {
      const [asBlocks, singly] = [true, false].map((way) => outcomeOf({ query, ...options }, batches, way));
      expect(asBlocks.outcome).toEqual(singly.outcome);
      rows.asBlocks += asBlocks.rows;
      rows.singly += singly.rows;
    }),
    { numRuns: 300 },
  );
  expect(rows.asBlocks / rows.singly).toBeLessThan(0.7);
});

test('columns refuse an event that belies its declared key, as single events do', () => {
  const terms = { query: JOIN, policy: 'drop', inputs: { feed: { stream: 'feed', partitionKey: 'k' } } };
  const keys = [
    ['"x"', 'x'],
    ['"x"', 'y'],
    ['"x"', 'xx'],
    ['""', null],
    ['7', '7'],
    ['"y"', 'y'],
  ];
  const events = keys.map(([k, sender]) => ({ k, sender, v: '3', lagMs: 0 }));
  const [asBlocks, singly] = [true, false].map((way) => outcomeOf(terms, [{ events, gapMs: 0 }], way));
  expect(asBlocks.outcome).toEqual(singly.outcome);
  const refused = asBlocks.outcome.said.filter(([reason]) => reason.startsWith('The input is partitioned by k'));
  expect(refused.map(([, offset]) => offset)).toEqual([1, 2, 3]);
  expect([asBlocks.rows, singly.rows]).toEqual([1, 3]);
});

test.each([
  [200, 0],
  [300, 1],
])('with %i fields picked for 40 readers, %i events are pushed whole', (fields, pushed) => {
  const names = Array.from({ length: fields }, (_, at) => `c${at}`);
  const readers = names.slice(0, 40).map((name) => `SELECT ${name} INTO ${name} FROM a`);
  const query = `WITH a AS (SELECT ${names.join()} FROM feed) ${readers.join(' ')}`;
  const { outcome, rows } = outcomeOf({ query }, [{ events: [{ k: '1', v: '1', lagMs: 0 }], gapMs: 0 }], true);
  expect([outcome.said.length, rows]).toEqual([40, pushed]);
});

test("a field that the hub fills in is not judged by what the event's JSON says", () => {
  const query = `SELECT k FROM feed WHERE EventEnqueuedUtcTime <> '2029-01-01'`;
  const events = [{ k: '"x"', v: '1', lagMs: 0, sender: null }];
  expect(outcomeOf({ query }, [{ events, gapMs: 0 }], true).outcome.said).toEqual([['{"k":"x"}', 0]]);
  const picked = { query: `WITH a AS (SELECT EventEnqueuedUtcTime AS t FROM feed) SELECT YEAR(t) AS y FROM a` };
  expect(outcomeOf(picked, [{ events, gapMs: 0 }], true).outcome.said).toEqual([['{"y":2030}', 0]]);
});
