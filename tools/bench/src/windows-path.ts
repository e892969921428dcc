import assert from 'node:assert/strict';
import { itemAt } from '#core/base';
import { Engine, planQuery, recordOf, type Input } from '#languages/stream-sql';
import { alternate, ratios, type Finding, type Options, type Sample } from './measure.js';
import { Readings } from './readings.js';

const WINDOWS = [
  { name: 'Sliding', seconds: 1, call: (seconds: number) => `SlidingWindow(second, ${seconds})` },
  { name: 'Hopping', seconds: 5, call: (seconds: number) => `HoppingWindow(second, ${seconds}, 1)` },
];
const CPU_RATE = 'events a second of CPU time';
const EVENTS_A_CHECKPOINT = 50_000;

/** The engine alone, fed the readings in order. Each call of `feed` goes on where the last one ended. */
class FedQuery {
  rows = 0;
  readonly #engine: Engine;
  readonly #input: Input;
  #next = 0;

  constructor(
    window: string,
    private readonly readings: Readings,
  ) {
    // MAX cannot be kept up by subtracting what leaves, as a sum could.
    const plan = planQuery(
      `SELECT source, AVG(value) AS average, MAX(value) AS highest INTO results FROM readings GROUP BY source, ${window}`,
      { maxSqlBytes: Infinity, maxSqlDepth: Infinity, locale: {}, isKeyedByDevice: () => false },
    );
    this.#input = itemAt(plan.inputs, 0);
    this.#engine = new Engine(plan, {
      sink: { write: () => void this.rows++, fail: ({ reason }) => assert.fail(reason) },
      policy: { name: 'exact' },
      partitionsOf: () => 1,
    });
  }

  feed(events: number): void {
    for (const end = this.#next + events; this.#next < end; this.#next++) {
      const { source, timeMs, value } = this.readings.at(this.#next);
      const cause = { stream: 'readings', partition: 0, offset: this.#next, arrivalMs: timeMs };
      this.#engine.advance(timeMs, () => false);
      this.#engine.push(this.#input, { record: recordOf({ source, value }), cause });
      if (this.#next % EVENTS_A_CHECKPOINT === 0) this.#engine.takeChanges();
    }
  }
}

/** A new query for each run, so that one length does not pay for collecting the other's state. */
function rateOf(window: string, seconds: number, readings: Readings): Sample {
  const { count: events, sources } = readings;
  const eventsASecond = readings.eventsAMs * 1000;
  const query = new FedQuery(window, readings);
  // Once the window is full, as many events leave it as enter.
  query.feed(seconds * eventsASecond);
  query.rows = 0;
  const before = process.cpuUsage();
  query.feed(events);
  // A longer window gives the collector's threads more to do, which the wall clock would hide.
  const { user, system } = process.cpuUsage(before);
  assert.ok(query.rows >= Math.floor(events / eventsASecond) * (sources / 2), `${window} gave too few rows.`);
  return { [CPU_RATE]: (events * 1e6) / (user + system) };
}

/** Each kind of moving window, at ten times a length beside that length. */
export async function measureWindows({ runs, scale, events = 500_000 }: Options): Promise<Finding> {
  const readings = new Readings(events, scale);
  const contenders = WINDOWS.flatMap(({ name, seconds, call }) =>
    [seconds * 10, seconds].map(
      (length) => [`${name}, ${length} s`, () => Promise.resolve(rateOf(call(length), length, readings))] as const,
    ),
  );
  const figures = await alternate(Object.fromEntries(contenders), runs);
  const pairs = WINDOWS.map(({ name, seconds }) => ({
    name: `${name} window, ten times as long`,
    of: `${name}, ${seconds * 10} s`,
    to: `${name}, ${seconds} s`,
    unit: CPU_RATE,
  }));
  return {
    title: `Moving windows in the engine alone: ${events} events`,
    figures,
    outcomes: ratios(figures, ...pairs),
  };
}
