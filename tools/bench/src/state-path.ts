// Queries whose state is far larger than their aggregator's memory may be.
import type { JobView } from '#core/api';
import { itemAt, must, pause } from '#core/base';
import { range } from '#testing';
import { costOf } from './backlog.js';
import { ExpectedRows } from './expected-rows.js';
import {
  figuresOf,
  medianOf,
  PEAK,
  RATE,
  rounded,
  secondsFor,
  type Figure,
  type Finding,
  type Options,
  type Outcome,
  type Sample,
  type Target,
} from './measure.js';
import { Readings } from './readings.js';
import { suite } from './suite.js';
import { peakMb } from './usage.js';
import { HIGH_SUM, KEY_BYTES, recordOf, Visits } from './visits.js';
import { WorkloadHub, type Running } from './workload-hub.js';
import { job } from './workloads.js';

const INPUT = 'visits';
const SMALL_SECONDS = 1;
const SMALL_EVENTS = 1_500_000;
const LARGE_SECONDS = 6 * 86_400;
const PING_EVERY_MS = 200;
const SMALL_RATE = 'events a second with a small state';
const STORED = 'MB of state';
const DELAY = "s of a neighbour's longest delay";
const RECOVERY = 's from a kill to the next row';

/** All three give the rows of `Visits.rowsWithin`. */
const QUERIES = {
  'Sliding window': (seconds: number) =>
    `SELECT MAX(n) AS n, GetArrayElement(Collect(payload), 0) AS payload FROM readings TIMESTAMP BY at
     GROUP BY sensor, SlidingWindow(second, ${seconds}) HAVING COUNT(*) = 2 AND SUM(value) > ${HIGH_SUM}`,
  Join: (seconds: number) =>
    `WITH timed AS (SELECT sensor, n, value, payload FROM readings TIMESTAMP BY at),
          firsts AS (SELECT sensor, value, payload FROM timed WHERE payload IS NOT NULL),
          returns AS (SELECT sensor, n, value FROM timed WHERE payload IS NULL)
     SELECT r.n, f.payload FROM firsts f JOIN returns r
       ON f.sensor = r.sensor AND DATEDIFF(millisecond, f, r) BETWEEN 0 AND ${seconds * 1000}
     WHERE f.value + r.value > ${HIGH_SUM}`,
  LAG: (seconds: number) =>
    `SELECT n, LAG(payload) OVER (PARTITION BY sensor LIMIT DURATION(second, ${seconds})) AS payload
     FROM readings TIMESTAMP BY at
     WHERE value + LAG(value) OVER (PARTITION BY sensor LIMIT DURATION(second, ${seconds})) > ${HIGH_SUM}`,
};

/** With no wait for events out of order, the small state holds only its own second. */
const IN_ORDER = { policy: 'drop', lateArrivalSeconds: -1 } as const;

/** These events reach every partition, and give no row. */
const ticks = (name: string, at: Date) => range(50).map((index) => recordOf(`${name}-${index}`, { at, value: 0 }));

async function begin(site: WorkloadHub, query: string, input: string): Promise<Running> {
  return itemAt(await site.begin(new Map([[await site.addStream(), job(query, IN_ORDER)]]), input), 0);
}

/** Adds the longest that an event of another job took during the run, from its arrival to its row's. */
async function withNeighbour(site: WorkloadHub, run: () => Promise<Sample>): Promise<Sample> {
  const pings = await site.addStream();
  const neighbour = await begin(site, 'SELECT EventEnqueuedUtcTime AS sent FROM readings', pings);
  const ping = () => site.append(pings, [recordOf('ping', {})]);
  // The first ping also waits for the job to start, so it does not count.
  await ping();
  await site.untilHolds(neighbour.name, 1, neighbour);
  const stop = new AbortController();
  async function pingSteadily(): Promise<void> {
    while (!stop.signal.aborted) await Promise.all([ping(), pause(PING_EVERY_MS)]);
  }
  try {
    const [sample] = await Promise.all([run().finally(() => stop.abort()), pingSteadily()]);
    await site.untilHolds(neighbour.name, await site.countOf(pings), neighbour);
    const delays = [];
    for await (const records of site.recordsIn(neighbour.name))
      for (const { body, arrivalMs } of records)
        delays.push(arrivalMs - Date.parse((JSON.parse(body.toString()) as { sent: string }).sent));
    return { ...sample, [DELAY]: Math.max(...delays.slice(1)) / 1000 };
  } finally {
    await site.end(neighbour);
  }
}

/** The time ends with a row that needs the state. */
async function recoverySeconds(site: WorkloadHub, visits: Visits, { name }: Running): Promise<number> {
  const rows = await site.countOf(name);
  const seconds = await secondsFor(async () => {
    for (const pid of site.hub.pids('aggregator')) process.kill(pid, 'SIGKILL');
    await site.append(INPUT, [visits.lateVisit()]);
    // Later events in every partition let its row out.
    await pause(1000);
    await site.append(INPUT, ticks(name, new Date()));
    await site.untilHolds(name, rows + 1);
  });
  await site.hub.ready();
  return seconds;
}

/** Its rate does not change as it goes on, so it reads only a part of the events. */
async function smallRate(site: WorkloadHub, visits: Visits, query: string): Promise<number> {
  const startMs = performance.now();
  const running = await begin(site, query, INPUT);
  try {
    const read = visits.count - (await site.untilLag(running, Math.max(0, visits.count - SMALL_EVENTS)));
    const rate = (read * 1000) / (performance.now() - startMs);
    await site.untilHolds(running.name, 1, running);
    await new ExpectedRows(visits.rowsWithin(SMALL_SECONDS)).assertInclude(site.rowsIn(running.name));
    return rate;
  } finally {
    await site.end(running);
  }
}

async function runLarge(site: WorkloadHub, visits: Visits, query: string): Promise<Sample> {
  const { count } = new ExpectedRows(visits.rowsWithin(LARGE_SECONDS));
  let running: Running | undefined;
  const cost = () =>
    costOf(
      visits.count,
      () => site.pidsFor({ section: 'jobs' }),
      async () => {
        running = await begin(site, query, INPUT);
        await site.untilLag(running, 0);
        await site.untilHolds(running.name, count, running);
      },
    );
  try {
    const sample = await withNeighbour(site, cost);
    const begun = must(running, 'the job has run');
    sample[STORED] = (await site.hub.get<JobView>(`/api/jobs/${begun.name}`)).status.stateBytes / 1e6;
    sample[RECOVERY] = await recoverySeconds(site, visits, begun);
    sample[PEAK] = Math.max(sample[PEAK] ?? NaN, peakMb(site.pidsFor(begun)));
    await new ExpectedRows(visits.rowsWithin(LARGE_SECONDS)).assertAre(site.rowsIn(begun.name));
    return sample;
  } finally {
    if (running) await site.end(running);
  }
}

async function measureState(site: WorkloadHub, { stateMb }: Options): Promise<Finding> {
  const keys = Math.round((stateMb * 1e6) / KEY_BYTES);
  const visits = new Visits(keys);
  await site.addStream(INPUT);
  // The watermark waits only for partitions that it has heard, and Kafka may stamp one's first batch a second later.
  await site.append(INPUT, ticks('first', new Date(visits.firstMs - 1)));
  await site.write(INPUT, visits);
  const figures: Figure[] = [];
  for (const [name, queryOf] of Object.entries(QUERIES)) {
    console.error(name);
    const small = await smallRate(site, visits, queryOf(SMALL_SECONDS));
    const large = await runLarge(site, visits, queryOf(LARGE_SECONDS));
    figures.push(...figuresOf(name, [{ [SMALL_RATE]: small, ...large }]));
  }

  function worst(what: string, sign: string, target: Target, unit: string, perUnit?: string): Outcome {
    const values = Object.keys(QUERIES).map(
      (name) => (medianOf(figures, name, unit) ?? NaN) / (perUnit ? (medianOf(figures, name, perUnit) ?? NaN) : 1),
    );
    const measured = rounded('atMost' in target ? Math.max(...values) : Math.min(...values));
    return { name: `Large state: ${what}`, measured, sign, target };
  }
  return {
    title: `A state of ${stateMb} MB: ${visits.count} events of ${keys} keys`,
    figures,
    outcomes: [
      worst("the aggregator's memory", ' MB', { atMost: 512 }, PEAK),
      worst('the rate, to a small one', '×', { atLeast: 0.333 }, RATE, SMALL_RATE),
      worst("a neighbour's delay", ' s', { atMost: 1 }, DELAY),
      worst('going on after a kill', ' s', { atMost: 15 }, RECOVERY),
    ],
  };
}

export const STATE_PATH = suite(
  () => WorkloadHub.start(new Readings({ count: 0 }), 1),
  (site) => site.close(),
  { state: measureState },
);
