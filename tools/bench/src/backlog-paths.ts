// The paths that share one backlog in `telemetry`, on two aggregators and two processor workers.
import { must } from '#core/base';
import { range } from '#testing';
import { runFlink, runKafkaStreams, runOurs, Task } from './backlog.js';
import { runBareLoop } from './bare-loop.js';
import { JavaPeer } from './java-peer.js';
import { measureLive } from './live-path.js';
import { alternate, CPU, ratios, type Figure, type Finding, type Options } from './measure.js';
import type { FlinkQuery } from './peer-jobs.js';
import { Readings } from './readings.js';
import { FLINK, OURS } from './report.js';
import { suite, type Paths } from './suite.js';
import { WorkloadHub } from './workload-hub.js';
import { routing, WORKLOADS, type Workload } from './workloads.js';

const STREAMS = 'Kafka Streams';
const MANY_KEYS = 'many-keys';
const ROUTES = 20;

interface Shared {
  readonly site: WorkloadHub;
  /** The same number of events from a hundred times the devices. */
  readonly manyKeys: Readings;
  /** Nothing is measured twice, though the rule's three forms have one peer and later paths compare with earlier ones. */
  readonly measured: Map<Workload | FlinkQuery, Figure[]>;
  flink?: JavaPeer;
}

async function open({ events = 3_000_000, scale, keep }: Options, chosen: readonly string[]): Promise<Shared> {
  const site = await WorkloadHub.start(new Readings({ count: events, devices: 1000 * scale }), 2, keep);
  const manyKeys = new Readings({ count: events, devices: 100_000 * scale });
  try {
    // Both come first, so that their silence passes while other paths run.
    if (chosen.includes('keys')) await site.fill(MANY_KEYS, manyKeys);
    await site.fill();
  } catch (error) {
    await site.close();
    throw error;
  }
  return { site, manyKeys, measured: new Map() };
}

async function warmFlink(shared: Shared): Promise<JavaPeer> {
  if (!shared.flink) {
    shared.flink = new JavaPeer('flink', shared.site.hub);
    // A fifth of the events would not warm a new JVM.
    await runFlink(shared.site, shared.flink, new Task(WORKLOADS.mean, shared.site.readings));
  }
  return shared.flink;
}

async function measureWorkload(workload: Workload, shared: Shared, { runs, hasPeers }: Options): Promise<Finding> {
  const { site, measured } = shared;
  const { title } = workload;
  const task = new Task(workload, site.readings);
  const flink = hasPeers && !measured.has(workload.flink) && (await warmFlink(shared));
  const streams = hasPeers && workload === WORKLOADS.average && new JavaPeer('kafka-streams', site.hub);
  // The peers go first, since they need no silence.
  const fresh = await alternate(
    {
      [FLINK]: flink && ((isWarming) => runFlink(site, flink, task, isWarming)),
      [STREAMS]: streams && (() => runKafkaStreams(site, streams, task)),
      [OURS]: (isWarming) => runOurs(site, [task], isWarming),
    },
    runs,
  ).finally(() => streams && streams.stop());
  const figures = [...(measured.get(workload.flink) ?? []), ...fresh];
  const figuresOf = (contender: string) => figures.filter(({ name }) => name === contender);
  measured.set(workload, figuresOf(OURS));
  if (flink) measured.set(workload.flink, figuresOf(FLINK));
  return {
    title: `${title}: ${site.readings.count} events of ${site.readings.devices} devices give ${task.expected.count} rows`,
    figures,
    outcomes: ratios(
      figures,
      { name: `${title}, to ${FLINK}`, of: OURS, to: FLINK, target: { atLeast: 2 } },
      { name: `${title}, to ${STREAMS}`, of: OURS, to: STREAMS, target: { atLeast: 4 } },
    ),
  };
}

/** Gives the hub's figures for a workload under this name. */
async function oursAs(name: string, workload: Workload, shared: Shared, options: Options): Promise<Figure[]> {
  if (!shared.measured.has(workload)) await measureWorkload(workload, shared, { ...options, hasPeers: false });
  return must(shared.measured.get(workload), 'it has been measured').map((figure) => ({ ...figure, name }));
}

async function measureProcessor(shared: Shared, options: Options): Promise<Finding> {
  const { site } = shared;
  const task = new Task(WORKLOADS['rule-module'], site.readings);
  const of = 'In the hub';
  const to = 'In a bare loop';
  const figures = [
    ...(await oursAs(of, task.workload, shared, options)),
    ...(await alternate({ [to]: (isWarming) => runBareLoop(site, task, isWarming) }, options.runs)),
  ];
  return {
    title: `A user's processor: ${site.readings.count} events`,
    figures,
    outcomes: ratios(figures, { name: "A user's processor, to a bare loop", of, to, target: { atLeast: 0.5 } }),
  };
}

async function measureKeys(shared: Shared, options: Options): Promise<Finding> {
  const { site, manyKeys } = shared;
  const task = new Task(WORKLOADS.average, manyKeys, MANY_KEYS);
  const of = `${manyKeys.devices.toLocaleString('en')} keys`;
  const to = `${site.readings.devices.toLocaleString('en')} keys`;
  const figures = [
    ...(await oursAs(to, task.workload, shared, options)),
    ...(await alternate({ [of]: (isWarming) => runOurs(site, [task], isWarming) }, options.runs)),
  ];
  return {
    title: `The one-second average with many keys: ${manyKeys.count} events give ${task.expected.count} rows`,
    figures,
    outcomes: ratios(figures, { name: `${of}, to ${to}`, of, to, target: { atLeast: 0.6 } }),
  };
}

async function measureRoutes({ site }: Shared, { runs }: Options): Promise<Finding> {
  const workloads = range(ROUTES).map((level) =>
    routing(`data.battery = ${level}`, ({ battery }) => battery === level),
  );
  // Making the readings takes longer than sifting them, so it is done once for all routes.
  const low = Array.from(site.readings.byDevice(), (own) => own.filter(({ battery = ROUTES }) => battery < ROUTES));
  const tasks = workloads.map((workload) => new Task(workload, { count: site.readings.count, byDevice: () => low }));
  const of = `${ROUTES} routes`;
  const to = 'One route';
  const figures = await alternate(
    {
      [of]: (isWarming) => runOurs(site, tasks, isWarming),
      [to]: (isWarming) => runOurs(site, tasks.slice(0, 1), isWarming),
    },
    runs,
  );
  return {
    title: `Many routes on one source: ${site.readings.count} events`,
    figures,
    outcomes: ratios(figures, { name: `CPU time, ${of} to one`, of, to, unit: CPU, target: { atMost: 3 } }),
  };
}

const WORKLOAD_PATHS: Paths<Shared> = Object.fromEntries(
  Object.entries(WORKLOADS).map(([path, workload]) => [
    path,
    (shared, options) => measureWorkload(workload, shared, options),
  ]),
);

export const BACKLOG_PATHS = suite(
  open,
  async ({ site, flink }) => {
    await flink?.stop();
    await site.close();
  },
  {
    ...WORKLOAD_PATHS,
    processor: measureProcessor,
    keys: measureKeys,
    routes: measureRoutes,
    live: (shared, options) => measureLive(options, (name, workload) => oursAs(name, workload, shared, options)),
  },
);
