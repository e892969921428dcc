// What an event costs a job, as aggregators or jobs are added.
import { itemAt } from '#core/base';
import { ExpectedRows } from './expected-rows.js';
import { alternate, ratios, type Finding, type Options, type Sample } from './measure.js';
import { QUERIES } from './queries.js';
import { Readings } from './readings.js';
import { SqlHub } from './sql-hub.js';
import { suite } from './suite.js';
import { cpuSeconds, processesOf, withPeak } from './usage.js';

const OWN = "µs of the aggregators' CPU an event";
const WHOLE = "µs of the whole hub's CPU an event";

/** Of so many averages at once. */
function costOf(sql: SqlHub, expected: ExpectedRows, jobs: number): Promise<Sample> {
  const { hub, readings } = sql;
  const used = () => [cpuSeconds(hub.pids('aggregator')), cpuSeconds(processesOf(hub))];
  const measure = async (work: () => Promise<void>) => {
    const before = used();
    await work();
    const [own = NaN, whole = NaN] = used().map(
      (seconds, index) => ((seconds - itemAt(before, index)) * 1e6) / (readings.count * jobs),
    );
    return { [OWN]: own, [WHOLE]: whole };
  };
  return sql.runJobs({ query: QUERIES.average, expected, jobs }, (work) =>
    withPeak(hub.pids('aggregator'), () => measure(work)),
  );
}

async function measureAggregators(hubs: SqlHub[], { runs }: Options): Promise<Finding> {
  const four = itemAt(hubs, 0);
  const one = itemAt(hubs, 1);
  const { readings } = four;
  const expected = new ExpectedRows(QUERIES.average, readings);
  const of = 'Four aggregators';
  const to = 'One aggregator';
  const figures = await alternate(
    { [of]: () => costOf(four, expected, 1), [to]: () => costOf(one, expected, 1) },
    runs,
  );
  return {
    title: `The average's CPU time: ${readings.count} events of ${readings.sources} sources`,
    figures,
    outcomes: ratios(figures, {
      name: 'CPU time, four aggregators to one',
      of,
      to,
      unit: OWN,
      target: { atMost: 1.2 },
    }),
  };
}

async function measureJobs(sql: SqlHub, { runs, scale }: Options): Promise<Finding> {
  const expected = new ExpectedRows(QUERIES.average, sql.readings);
  const jobs = 10 * scale;
  const of = `${jobs} jobs`;
  const to = 'One job';
  const figures = await alternate(
    { [of]: () => costOf(sql, expected, jobs), [to]: () => costOf(sql, expected, 1) },
    runs,
  );
  return {
    title: `Many averages at once: ${sql.readings.count} events each`,
    figures,
    outcomes: ratios(figures, { name: `CPU time of a job, among ${jobs} to alone`, of, to, unit: WHOLE }),
  };
}

export const AGGREGATORS_PATH = suite(
  async ({ events = 3_000_000, scale, keep }) => {
    const readings = new Readings(events, scale);
    const four = await SqlHub.start(readings, 4, keep);
    const one = await SqlHub.start(readings, 1, keep).catch(async (error) => {
      await four.close();
      throw error;
    });
    return [four, one];
  },
  (hubs) => Promise.all(hubs.map((hub) => hub.close())),
  { aggregators: measureAggregators },
);

export const JOBS_PATH = suite(
  ({ events = 300_000, keep }) => SqlHub.start(new Readings(events, 1), 2, keep),
  (sql) => sql.close(),
  { jobs: measureJobs },
);
