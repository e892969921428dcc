import { itemAt } from '#core/base';
import { TELEMETRY } from '#core/events';
import { ExpectedRows, type Row } from './expected-rows.js';
import type { JavaPeer } from './java-peer.js';
import { CPU, PEAK, perSecond, RATE, type Sample } from './measure.js';
import { flinkJob, kafkaStreamsJob } from './peer-jobs.js';
import type { Readings } from './readings.js';
import { cpuSeconds, peakMb, resetPeak } from './usage.js';
import type { Running, WorkloadHub } from './workload-hub.js';
import type { Consumer, Workload } from './workloads.js';

/** A run that only warms a contender up reads this share of the events, and is not checked. */
export const WARMING_SHARE = 0.2;

/** A workload on certain events, and what it must give. */
export class Task {
  readonly expected: ExpectedRows;
  readonly messages: number;

  constructor(
    readonly workload: Workload,
    readonly readings: Pick<Readings, 'count' | 'byDevice'>,
    readonly input = TELEMETRY,
  ) {
    const messages = new Set<string>();
    function* rows() {
      for (const own of readings.byDevice())
        for (const row of workload.rowsOf(own)) {
          if (workload.messageOf) messages.add(workload.messageOf(row));
          yield row;
        }
    }
    this.expected = new ExpectedRows(rows());
    this.messages = messages.size || this.expected.count;
  }
}

/** `pids` is asked again after the work, which may have started processes. */
export async function costOf(events: number, pids: () => number[], work: () => Promise<unknown>): Promise<Sample> {
  resetPeak(pids());
  const before = cpuSeconds(pids());
  const rate = await perSecond(events, work);
  return { [RATE]: rate, [CPU]: ((cpuSeconds(pids()) - before) * 1e6) / events, [PEAK]: peakMb(pids()) };
}

/** Runs the tasks together, which read one input. They are timed from the request that creates them to their last result. */
export async function runOurs(site: WorkloadHub, tasks: readonly Task[], isWarming = false): Promise<Sample> {
  const { workload, readings, input } = itemAt(tasks, 0);
  const named = new Map<string, Task>();
  for (const task of tasks) named.set(await site.addStream(), task);
  const consumers = new Map<string, Consumer>([...named].map(([name, task]) => [name, task.workload.tidegate]));
  const warmLag = (await site.countOf(input)) * (1 - WARMING_SHARE);
  if (workload.isTimed && !isWarming) await site.untilSilent(input);

  let all: Running[] = [];
  async function work(): Promise<void> {
    all = await site.begin(consumers, input);
    for (const [index, running] of all.entries()) {
      if (isWarming || workload.sendsCommands) await site.untilLag(running, isWarming ? warmLag : 0);
      else await site.untilHolds(running.name, itemAt(tasks, index).messages, running);
    }
  }
  let commanded;
  let sample;
  try {
    sample = await costOf(readings.count, () => site.pidsFor(workload.tidegate), work);
    // A row too many may still be on its way.
    if (!isWarming) for (const running of all) await site.untilLag(running, 0);
  } finally {
    for (const running of all) await site.end(running);
    commanded = workload.sendsCommands && [await site.takeCommands()];
  }
  for (const [name, task] of named) {
    if (!isWarming) await task.expected.assertAre(commanded ?? site.rowsIn(name, task.workload.unpack));
    await site.deleteStream(name);
  }
  return sample;
}

/** It is timed from when the cluster has taken the job. */
export async function runFlink(site: WorkloadHub, peer: JavaPeer, task: Task, isWarming = false): Promise<Sample> {
  const { workload, readings, expected, messages } = task;
  const output = await site.addStream();
  const ends = (await site.log.offsetsAt(TELEMETRY, 'latest')).map((end) =>
    Math.ceil(isWarming ? end * WARMING_SHARE : end),
  );
  const { finished } = await peer.start(flinkJob(site.hub, workload.flink, output, ends));
  // The last row comes before the job has shut down. But the number of the rule's rows depends on their arrival.
  const work = () => (isWarming || workload.sendsCommands ? finished : site.untilHolds(output, messages));
  const [sample] = await Promise.all([costOf(readings.count, () => [peer.pid], work), finished]);
  if (!isWarming) {
    const rows = site.rowsIn(output, workload.unpack);
    await expected.assertAre(workload.sendsCommands ? await lastOfEach(rows, ['device']) : rows);
  }
  await site.deleteStream(output);
  return sample;
}

/** It corrects a window's row as events come, so only the last of each is checked. */
export async function runKafkaStreams(site: WorkloadHub, peer: JavaPeer, task: Task): Promise<Sample> {
  const output = await site.addStream();
  const { finished } = await peer.start(kafkaStreamsJob(site.hub, output, await site.countOf(TELEMETRY)));
  const sample = await costOf(
    task.readings.count,
    () => [peer.pid],
    () => finished,
  );
  await task.expected.assertAre(await lastOfEach(site.rowsIn(output), ['device', 'moment']));
  await site.deleteStream(output);
  return sample;
}

async function lastOfEach(parts: AsyncIterable<Row[]>, key: readonly string[]): Promise<Row[][]> {
  const last = new Map<string, Row>();
  for await (const rows of parts) for (const row of rows) last.set(key.map((name) => row[name]).join(), row);
  return [[...last.values()]];
}
