import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeHeaders, isBackfill, originHeaders } from '#core/events';
import { decode, hasTwoPhases } from '#languages/stream-sql';
import { packRecords } from '#platform/kafka';
import { planOf } from '../job.js';
import { Lane, nextArrival } from '../running/arrivals.js';
import { RunningQuery } from '../running/running-query.js';
import { FirstPhase } from './first-phase.js';
import { positionsAfter } from './portion.js';

const START_MS = Date.UTC(2030, 0);
const PARTITIONS = [0, 1, 2];
const limits = { maxSqlBytes: 1e5, maxSqlDepth: 99, maxJsonDepth: 9, maxMessageBytes: 1e5, maxJobStateBytes: 1e9 };
const never = () => false;

const QUERIES = [
  'SELECT k, System.Timestamp() AS t, AVG(v), COUNT(*) AS n FROM feed TIMESTAMP BY ts GROUP BY k, TumblingWindow(second, 2)',
  'SELECT k, v, SUM(v), MIN(v * 1.0) AS least, MAX(v), COUNT(v) AS n FROM feed TIMESTAMP BY ts GROUP BY k, v, HoppingWindow(second, 4, 2)',
  'SELECT k, MAX(v), COUNT(DISTINCT v) AS n FROM feed TIMESTAMP BY ts OVER k WHERE v < 5 GROUP BY k, HoppingWindow(second, 5, 2)',
  'SELECT System.Timestamp() AS t, SUM(12 / v) AS total FROM feed GROUP BY TumblingWindow(millisecond, 700)',
  'SELECT k, System.Timestamp() AS t, COUNT(*) AS n FROM feed TIMESTAMP BY ts GROUP BY k, SessionWindow(second, 1, 3) OVER (PARTITION BY k)',
  `WITH halves AS (SELECT k, SUM(e.ArrayValue) AS total FROM feed TIMESTAMP BY ts CROSS APPLY GetArrayElements(list) e
                   GROUP BY k, TumblingWindow(millisecond, 500))
   SELECT k, total, LAG(total) OVER (PARTITION BY k LIMIT DURATION(second, 9)) AS before FROM halves`,
];

const often = (usual, rare) => fc.oneof({ arbitrary: usual, weight: 12 }, rare);
const event = fc.record({
  gapMs: often(fc.nat(400), fc.constantFrom(6000, 45_000)),
  lagMs: often(fc.nat(3000), fc.constantFrom(-400_000, -9000, 20_000, 100_000)),
  partition: fc.constantFrom(...PARTITIONS),
  sender: fc.constantFrom('a', 'b', 'c', null),
  k: fc.constantFrom('x', 'y'),
  v: often(fc.nat(6), fc.constantFrom(null, 'text', '4', 2.5, -3, 2 ** 40)),
  sequence: often(fc.constant(undefined), fc.nat(3)),
  isCutAfter: often(fc.constant(false), fc.constant(true)),
});

/** A batch for each event, and the offsets at which portions end. */
function logOf(events) {
  const partitions = PARTITIONS.map(() => []);
  const cuts = [];
  let arrivalMs = START_MS;
  for (const { gapMs, lagMs, partition, sender, k, v, sequence, isCutAfter } of events) {
    arrivalMs += gapMs;
    const body = Buffer.from(JSON.stringify({ ts: new Date(arrivalMs - lagMs), k, v, list: [v, 1] }));
    const headers = sequence === undefined ? encodeHeaders([]) : originHeaders({ origin: '9/0', sequence });
    const records = packRecords([{ key: sender && Buffer.from(sender), headers, body }]).subarray(61);
    const baseOffset = partitions[partition].length;
    partitions[partition].push({ records, baseOffset, baseTimeMs: arrivalMs, hasAppendTime: true });
    if (!isCutAfter) continue;
    cuts.push(partitions.map(({ length }) => length));
    arrivalMs++;
  }
  return { partitions, cuts: [...cuts, partitions.map(({ length }) => length)], endMs: arrivalMs };
}

/** What a task does, with its log in memory. */
class Task {
  positions = PARTITIONS.map((partition) => ({ stream: 'feed', partition, offset: 0, liveFrom: 2, origins: {} }));
  /** All that the checkpoint after each portion holds. */
  checkpoints = [];

  constructor(query, partitions) {
    this.spec = { query, inputs: {}, outputs: { output: { stream: 'rows' } } };
    this.plan = planOf(this.spec, limits);
    this.readings = [{ input: this.plan.inputs[0], stream: { name: 'feed' } }];
    this.query = new RunningQuery({ ...this, groupId: 1, state: new Map(), limits }, never);
    this.slicesOf = ({ partition, offset, end }) =>
      partitions[partition].slice(offset, end).map((batch) => ({ batches: [batch], nextOffset: batch.baseOffset + 1 }));
  }

  read(ends) {
    const lanes = this.positions.map((position, at) => {
      const slices = this.slicesOf({ ...position, end: ends[at] });
      return new Lane(position, () => slices.shift());
    });
    const confirm = () => lanes.forEach((lane) => lane.next || (lane.completeMs = Infinity));
    for (let lane; typeof (lane = (confirm(), nextArrival(lanes))) !== 'number';) {
      this.query.engine.advance(lane.next.arrivalMs, never);
      lane.take(this.query.push(lane.next, lane.next.isHistory, never));
    }
    this.positions = lanes.map(({ position }) => position);
  }

  async share(ends) {
    const ranges = this.positions.map((position, at) => ({ ...position, end: ends[at] }));
    const slicesOf = (range) => this.slicesOf(range).values();
    const phase = new FirstPhase({ groupId: 1, terms: this.spec, ranges }, { ...this, ...limits, slicesOf });
    for (const section of (await phase.digest(new AbortController().signal)).split('\n').filter(Boolean).map(decode)) {
      const positions = positionsAfter(this.positions, section);
      if (!positions || (this.query.engine.advance(section.arrivalMs, never), !this.query.merge(section))) break;
      this.positions = positions;
    }
    this.read(ends);
  }

  async commit(atMs) {
    this.query.engine.advance(atMs, never);
    const { checkpoint, failures } = this.query.takeCheckpoint();
    const state = new Map(checkpoint.state.map(([key, value]) => [key, value && decode(value.toString('utf8', 1))]));
    const { sharedEvents, steps, lateSenders } = state.get('status');
    const letters = await failures.deadLetters({ recordsIn: () => [] });
    this.sharedEvents = sharedEvents;
    this.checkpoints.push({
      positions: this.positions,
      rows: checkpoint.effects
        .flatMap(({ events }) => [...events].map((row) => `${row.body} ${isBackfill(row)}`))
        .sort(),
      deadLetters: letters.map(({ record, reason }) => [
        record.partition,
        record.offset,
        reason.split(' The stream')[0],
      ]),
      clocks: [...state].filter(([key]) => /clocks|waking/.test(key)).sort(),
      steps,
      lateSenders,
    });
  }
}

test.each(QUERIES)('two phases give the rows, dead letters, counters and clocks of one: %s', async (query) => {
  let [shared, all] = [0, 0];
  await fc.assert(
    fc.asyncProperty(fc.array(event, { minLength: 1, maxLength: 80, size: 'max' }), async (events) => {
      const { partitions, cuts, endMs } = logOf(events);
      const [alone, sharing] = [new Task(query, partitions), new Task(query, partitions)];
      expect(hasTwoPhases(alone.plan, 'exact')).toBe(true);
      for (const ends of cuts) {
        alone.read(ends);
        await sharing.share(ends);
        // Within its last section, one has stayed at the first arrival.
        for (const task of [alone, sharing]) await task.commit(alone.query.engine.clock / 1000);
      }
      for (const task of [alone, sharing]) await task.commit(endMs + 1e6);
      expect(sharing.checkpoints).toEqual(alone.checkpoints);
      shared += sharing.sharedEvents;
      all += events.length;
    }),
  );
  expect(shared / all).toBeGreaterThan(0.5);
});

test('a portion whose groups are as many as its events is left to the task after one section', async () => {
  const query = 'SELECT id, COUNT(*) FROM feed GROUP BY id, TumblingWindow(hour, 1)';
  const batches = Array.from({ length: 60 }, (_, batch) => {
    const bodies = Array.from({ length: 1000 }, (_, n) => Buffer.from(`{"id":${batch * 1000 + n}}`));
    const records = packRecords(bodies.map((body) => ({ key: null, headers: encodeHeaders([]), body }))).subarray(61);
    return { records, baseOffset: batch * 1000, baseTimeMs: START_MS + batch, hasAppendTime: true };
  });
  const task = new Task(query, []);
  const slicesOf = () => [{ batches, nextOffset: 60_000 }].values();
  const portion = { groupId: 1, terms: task.spec, ranges: [{ ...task.positions[0], end: 60_000 }] };
  const digest = await new FirstPhase(portion, { ...task, ...limits, slicesOf }).digest(new AbortController().signal);
  const events = digest.split('\n').map((line) => decode(line).events);
  expect(Math.max(...events)).toBeLessThanOrEqual(41_000);
  expect(events.reduce((a, b) => a + b)).toBeLessThan(60_000);
});

test.each([
  ['SELECT * FROM feed'],
  ['SELECT COUNT(*) FROM feed GROUP BY SlidingWindow(second, 1)'],
  ['SELECT Collect(v) FROM feed GROUP BY TumblingWindow(second, 1)'],
  ['SELECT SUM(udf.f(v)) FROM feed GROUP BY TumblingWindow(second, 1)'],
  ['SELECT COUNT(*) FROM feed JOIN sites ON feed.k = sites.k GROUP BY TumblingWindow(second, 1)'],
  ['SELECT COUNT(*) INTO a FROM feed GROUP BY TumblingWindow(second, 1) SELECT * INTO b FROM feed'],
  ['SELECT COUNT(*) FROM feed TIMESTAMP BY ts GROUP BY TumblingWindow(second, 1)', 'adjust'],
])('it has one phase: %s', (query, policy = 'exact') =>
  expect(hasTwoPhases(planOf({ query }, limits), policy)).toBe(false),
);
