// The paths that read one backlog in `telemetry`, on two aggregators and two processor workers.
import { Task, runFlink, runKafkaStreams, runOurs } from './backlog.js';
import { JavaPeer } from './java-peer.js';
import { alternate, ratios, type Figure, type Finding, type Options } from './measure.js';
import type { FlinkQuery } from './peer-jobs.js';
import { Readings } from './readings.js';
import { FLINK, OURS } from './report.js';
import { suite } from './suite.js';
import { WorkloadHub } from './workload-hub.js';
import { WORKLOADS, type Workload } from './workloads.js';

const STREAMS = 'Kafka Streams';

interface Shared {
  readonly site: WorkloadHub;
  flink?: JavaPeer;
  /** No run is made twice, though the rule's three forms have one peer and later paths compare with earlier ones. */
  readonly measured: Map<Workload | FlinkQuery, Figure[]>;
}

async function startFlink(site: WorkloadHub): Promise<JavaPeer> {
  const flink = new JavaPeer('flink', site.hub);
  // A fifth of the events would not warm a new JVM.
  await runFlink(site, flink, new Task(WORKLOADS.mean, site.readings)).catch(async (error) => {
    await flink.stop();
    throw error;
  });
  return flink;
}

async function measureWorkload(workload: Workload, shared: Shared, { runs, hasPeers }: Options): Promise<Finding> {
  const { site, measured } = shared;
  const { title } = workload;
  const task = new Task(workload, site.readings);
  const flink = hasPeers && !measured.has(workload.flink) && (shared.flink ??= await startFlink(site));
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
  measured.set(workload.flink, figuresOf(FLINK)).set(workload, figuresOf(OURS));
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

export const BACKLOG_PATHS = suite<Shared>(
  async ({ events = 3_000_000, scale, keep }) => ({
    site: await WorkloadHub.start(new Readings({ count: events, devices: 1000 * scale }), 2, keep),
    measured: new Map(),
  }),
  async ({ site, flink }) => {
    await flink?.stop();
    await site.close();
  },
  Object.fromEntries(
    Object.entries(WORKLOADS).map(([path, workload]) => [
      path,
      async (shared, options) => {
        await shared.site.fill();
        return measureWorkload(workload, shared, options);
      },
    ]),
  ),
);
