// What an event costs a job, as aggregators or jobs are added.
import { Task, runOurs } from './backlog.js';
import { alternate, CPU, ratios, type Finding, type Options } from './measure.js';
import { Readings } from './readings.js';
import { suite } from './suite.js';
import { WorkloadHub } from './workload-hub.js';
import { WORKLOADS } from './workloads.js';

async function measureAggregators(four: WorkloadHub, { runs, keep }: Options): Promise<Finding> {
  const { readings } = four;
  const task = new Task(WORKLOADS.mean, readings);
  const of = 'Four aggregators';
  const to = 'One aggregator';
  const one = await WorkloadHub.start(readings, 1, keep);
  try {
    for (const site of [four, one]) await site.fill();
    const figures = await alternate({ [of]: () => runOurs(four, [task]), [to]: () => runOurs(one, [task]) }, runs);
    return {
      title: `The mean's CPU time: ${readings.count} events of ${readings.devices} devices`,
      figures,
      outcomes: ratios(figures, {
        name: 'CPU time, four aggregators to one',
        of,
        to,
        unit: CPU,
        target: { atMost: 1.2 },
      }),
    };
  } finally {
    await one.close();
  }
}

async function measureJobs(site: WorkloadHub, { runs, scale }: Options): Promise<Finding> {
  await site.fill();
  const task = new Task(WORKLOADS.average, site.readings);
  const jobs = 10 * scale;
  const of = `${jobs} jobs`;
  const to = 'One job';
  const figures = await alternate(
    { [of]: () => runOurs(site, Array<Task>(jobs).fill(task)), [to]: () => runOurs(site, [task]) },
    runs,
  );
  return {
    title: `Many averages at once: ${site.readings.count} events each`,
    figures,
    outcomes: ratios(figures, { name: `CPU time, ${jobs} jobs to one`, of, to, unit: CPU }),
  };
}

export const AGGREGATORS_PATH = suite(
  ({ events = 3_000_000, scale, keep }) =>
    WorkloadHub.start(new Readings({ count: events, devices: 1000 * scale }), 4, keep),
  (site) => site.close(),
  { aggregators: measureAggregators },
);

export const JOBS_PATH = suite(
  ({ events = 300_000, keep }) => WorkloadHub.start(new Readings({ count: events }), 2, keep),
  (site) => site.close(),
  { jobs: measureJobs },
);
