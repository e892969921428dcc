import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { pause, Wakeup } from '#core/base';
import { encodeHeaders, isBackfill, originHeaders } from '#core/events';
import { packRecords } from '#platform/kafka';
import { HeldTask } from '#streams/leases';
import { range } from '#testing';
import { COUNTS_KEY, countsOf } from './route.js';
import { RouteDriver } from './route-driver.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const A_BATCH = 10;
const BATCHES_A_FETCH = 5;
const FETCH_MS = 10;
const BATCH_HEADER_BYTES = 61;
/** About 100 copies of such an event make a task full. */
const PADDING = 'x'.repeat(20_000);
const limits = { maxJsonDepth: 64, maxQueryBytes: 8192, maxQueryDepth: 32 };
const run = (ms) => vi.advanceTimersByTimeAsync(ms);
const from = (first, end) => range(end).slice(first);

/** One worker's routes on one partition, whose event at the offset n has the body `{"n": n}`. */
class World {
  batches = [];
  /** Retention has removed what lies before this. */
  logStart = 0;
  /** A fetch that begins before this fails. */
  readableFrom = 0;
  fetchedEvents = 0;
  twinsOf = async () => new Map();
  #readers = new Set();
  #driver = new RouteDriver({ source: this, limits, twinsOf: () => this.twinsOf() });

  get logEnd() {
    return this.batches.length * A_BATCH;
  }

  append(count, { padding, headersOf = () => encodeHeaders([]) } = {}) {
    for (let left = count; left > 0; left -= A_BATCH) {
      const records = from(this.logEnd, this.logEnd + A_BATCH).map((n) => this.recordAt(n, headersOf(n), padding));
      const packed = packRecords(records).subarray(BATCH_HEADER_BYTES);
      this.batches.push({ records: packed, baseOffset: this.logEnd, baseTimeMs: 1, hasAppendTime: true });
    }
    for (const news of this.#readers) news.notify();
  }

  recordAt(n, headers = encodeHeaders([]), padding) {
    const body = Buffer.from(JSON.stringify({ n, padding }));
    return { stream: 'hub-events', partition: 0, offset: n, arrivalMs: 1, key: null, headers, body };
  }

  reader([{ stream, partition, offset: first }]) {
    const news = new Wakeup();
    let offset = first;
    this.#readers.add(news);
    const read = async () => {
      await pause(FETCH_MS);
      while (offset === this.logEnd) await news.wait(Infinity);
      if (!this.#readers.has(news)) return [];
      if (offset < this.readableFrom) throw new Error('The batch fails its checksum.');
      const { logStart, logEnd } = this;
      const slice = { stream, partition, logEnd, bytes: 1, batches: [] };
      if (offset < logStart)
        return [
          {
            ...slice,
            gap: { stream, partition, offset, resumedAt: logStart, logEnd },
            nextOffset: (offset = logStart),
          },
        ];
      const batches = this.batches.slice(Math.floor(offset / A_BATCH)).slice(0, BATCHES_A_FETCH);
      offset = batches.at(-1).baseOffset + A_BATCH;
      this.fetchedEvents += batches.length * A_BATCH;
      return [{ ...slice, batches, nextOffset: offset, isBehind: offset < logEnd }];
    };
    return { read, close: () => this.#readers.delete(news) };
  }

  get openReads() {
    return this.#readers.size;
  }

  /** Gives what its store holds. */
  addRoute(condition, { offset = 0, liveFrom = 0, commitMs = 5 } = {}) {
    const positions = [{ stream: 'hub-events', partition: 0, offset, liveFrom, origins: {} }];
    const stored = { checkpoint: 0, positions, state: new Map(), copies: [], history: [], gaps: [], replays: [] };
    const route = { ...stored, epoch: 0, problem: null, isStuck: false, commits: 0 };
    const group = { id: 1, name: 'route', spec: { condition, target: 'out' } };
    const store = {
      load: async () => ({ ...route, group, commandsFromHistory: false }),
      replays: async () => [...route.replays],
      report: async (_, problem) => void (route.problem = problem),
      async commit({ epoch }, { number, positions, state, effects, gaps, replayedDeadLetterIds }) {
        await pause(commitMs);
        if (route.isStuck) throw new Error('Cannot emit to "out".');
        if (epoch !== route.epoch) return false;
        Object.assign(route, { checkpoint: number, positions, state: new Map(state), problem: null });
        for (const event of effects.flatMap(({ events }) => [...events])) {
          route.copies.push(JSON.parse(event.body).n);
          if (isBackfill(event)) route.history.push(route.copies.at(-1));
        }
        route.gaps.push(...gaps);
        route.replays = route.replays.filter(({ deadLetterId }) => !replayedDeadLetterIds.includes(deadLetterId));
        return true;
      },
    };
    const log = { warn() {}, error: (message) => expect.unreachable(message) };
    route.restart = () => {
      const lease = { groupId: 1, task: 0, epoch: ++route.epoch };
      route.held = new HeldTask(lease, { store, log }, this.#driver, route.held?.stop('lost'));
    };
    route.counts = () => countsOf(route.state.get(COUNTS_KEY));
    route.restart();
    return route;
  }
}

test('whatever their starts, speeds, outages and restarts, routes copy and count each event once', async () => {
  const terms = fc.record({
    every: fc.constantFrom(1, 2, 7),
    offset: fc.nat(300),
    commitMs: fc.constantFrom(1, 50, 1500),
    twin: fc.constantFrom('', ' AND NOT IS_DEFINED($twin)'),
  });
  const step = fc.tuple(fc.constantFrom('append', 'restart', 'stick', 'free'), fc.nat(4), fc.nat(300));
  const check = async (routeTerms, steps) => {
    const world = new World();
    world.twinsOf = () => pause(20).then(() => new Map());
    world.append(300, { padding: PADDING });
    const routes = routeTerms.map((each) => world.addRoute(`$body.n % ${each.every} = 0${each.twin}`, each));
    for (const [action, index, ms] of steps) {
      if (action === 'append') world.append(30 * index, { padding: PADDING });
      else if (action === 'restart') routes[index].restart();
      else routes[index].isStuck = action === 'stick';
      await run(ms);
    }
    for (const route of routes) route.isStuck = false;
    await run(60_000);
    for (const [index, { every, offset }] of routeTerms.entries()) {
      const copies = from(offset, world.logEnd).filter((n) => n % every === 0);
      expect(routes[index].copies).toEqual(copies);
      expect(routes[index].counts()).toEqual({
        matched: copies.length,
        unmatched: world.logEnd - offset - copies.length,
      });
    }
    for (const route of routes) void route.held.stop('released');
    await run(1000);
    expect(world.openReads).toBe(0);
  };
  const five = fc.array(terms, { minLength: 5, maxLength: 5 });
  await fc.assert(fc.asyncProperty(five, fc.array(step, { maxLength: 12 }), check), { seed: 1, numRuns: 15 });
}, 60_000);

test('routes that begin one after another read a backlog once, and go on as one read', async () => {
  const world = new World();
  world.append(5000);
  const routes = [];
  for (const index of range(20)) {
    routes.push(world.addRoute(`$body.n % 20 = ${index}`));
    await run(FETCH_MS / 2);
  }
  await run(5000);
  expect(routes.map(({ copies }) => copies.length)).toEqual(routes.map(() => 250));
  expect(world.fetchedEvents).toBeLessThan(1.5 * 5000);
  expect(world.openReads).toBe(1);
});

test.each([
  ['is stuck', (world) => (world.addRoute('true', { offset: 2000 }).isStuck = true)],
  ['is slow', (world) => world.addRoute('true', { offset: 2000, commitMs: 900 })],
  ['is far behind', (world) => world.addRoute('true', { commitMs: 900 })],
  ['cannot read', (world) => ((world.readableFrom = 2000), world.addRoute('true', { offset: 1990 }))],
  [
    'gets no twins',
    (world) => ((world.twinsOf = () => Promise.reject(new Error('away'))), world.addRoute('$twin.a', { offset: 2000 })),
  ],
])('a route that %s holds no other up', async (_, addOther) => {
  const world = new World();
  world.append(2000);
  const route = world.addRoute('$body.n % 10 = 9', { offset: 2000 });
  addOther(world);
  for (let round = 0; round < 10; round++) {
    world.append(50, { padding: PADDING });
    await run(60);
    expect(route.copies.at(-1)).toBe(world.logEnd - 1);
  }
  expect(route.problem).toBeNull();
});

test('a route says why it cannot read, until it can', async () => {
  const world = new World();
  world.append(20);
  world.readableFrom = 10;
  const route = world.addRoute('true');
  await run(100);
  expect(route.problem).toContain('checksum');
  world.readableFrom = 0;
  await run(3000);
  expect(route).toMatchObject({ problem: null, copies: range(20) });
});

test('each route has its own gap, history and repeats', async () => {
  const world = new World();
  world.append(40, { headersOf: (n) => originHeaders({ origin: 'hub/0', sequence: n < 35 ? n : n - 2 }) });
  world.logStart = 20;
  const [early, late] = [world.addRoute('true', { offset: 5, liveFrom: 22 }), world.addRoute('true', { offset: 36 })];
  await run(3000);
  expect(early).toMatchObject({ copies: [...from(20, 35), 37, 38, 39], history: [20, 21] });
  expect(early.gaps).toMatchObject([{ offset: 5, resumedAt: 20 }]);
  expect(late).toMatchObject({ copies: from(36, 40), history: [], gaps: [] });
});

test('a replayed dead letter is judged by its own route alone', async () => {
  const world = new World();
  world.append(10);
  const [route, other] = range(2).map(() => world.addRoute('$body.n = 3', { offset: 10 }));
  route.replays = [3, 4].map((n) => ({ deadLetterId: n, record: world.recordAt(n) }));
  route.held.requestReplay();
  await run(100);
  expect([route.copies, route.replays, route.counts(), other.copies]).toEqual([
    [3],
    [],
    { matched: 1, unmatched: 1 },
    [],
  ]);
});
