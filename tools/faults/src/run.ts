import { pause } from '#core/base';
import { eventually } from '#testing';
import { Cluster, type Topology } from './cluster/cluster.js';
import type { Course, Evidence, Recovery } from './evidence.js';
import { gather } from './gather.js';
import { inject, type Heal } from './inject.js';
import { Load, type LoadOptions } from './load/load.js';
import { untilDrained, untilResumed, type Wait } from './progress.js';
import { describeFault, type Round } from './schedule.js';
import { soak, type SoakOptions } from './soak/soak.js';

export interface Plan extends Topology, LoadOptions {
  /** Gets the data and the logs. */
  readonly folder: string;
  readonly rounds: readonly Round[];
  /** Follows the rounds. */
  readonly soak?: SoakOptions | undefined;
  /** The load goes on after the last round, until so many are acknowledged. */
  readonly events: number;
  readonly onRecovery?: (recovery: Recovery, acknowledgedEvents: number) => void;
}

export interface Result {
  readonly evidence: Evidence;
  readonly repliesLost: number;
}

/** Starts a hub, puts it through the rounds under load, and ends every process. */
export async function runFaults(plan: Plan): Promise<Result> {
  const cluster = await Cluster.prepare(plan.folder, plan);
  // A frozen process would not notice that the harness has gone.
  const onExit = () => void cluster.stop();
  process.once('exit', onExit);
  let load: Load | undefined;
  try {
    await cluster.start();
    const started = (load = await Load.start(cluster, plan));
    const course = await playAll(plan, cluster, load);
    const evidence = await eventually(() => gather(cluster, started, course), 30);
    return { evidence, repliesLost: cluster.links.reduce((sum, { repliesLost }) => sum + repliesLost, 0) };
  } finally {
    process.off('exit', onExit);
    await Promise.all([load?.stop(), cluster.stop()]);
  }
}

/** Ends early if the hub is stuck. */
async function playAll(plan: Plan, cluster: Cluster, load: Load): Promise<Course> {
  const { rounds, events, onRecovery } = plan;
  const recoveries: Recovery[] = [];
  const note = (faults: string[], { ms, slowest, isDone }: Wait) => {
    recoveries.push({ faults, ms, slowest });
    onRecovery?.({ faults, ms, slowest }, load.acknowledgedEvents);
    return isDone;
  };
  let isMoving = note([], await untilResumed(cluster, load));
  for (const round of rounds) {
    if (!isMoving) break;
    await cluster.whole();
    isMoving = note(round.faults.map(describeFault), await play(round, cluster, load));
  }
  const soaked = isMoving && plan.soak ? await soak(cluster, load, plan.soak) : undefined;
  while (isMoving && load.acknowledgedEvents < events) {
    const wait = await untilResumed(cluster, load);
    isMoving = wait.isDone || note([], wait);
  }
  load.stopPublishing();
  note([], await untilDrained(cluster, load));
  return { recoveries, soak: soaked };
}

async function play({ faults, holdMs }: Round, cluster: Cluster, load: Load): Promise<Wait> {
  const heals: Heal[] = [];
  for (const fault of faults) {
    await pause(fault.afterMs);
    heals.push(await inject(fault, cluster, load));
  }
  await pause(holdMs);
  const healing = heals.map(async (heal) => heal());
  const [wait] = await Promise.all([untilResumed(cluster, load), ...healing]);
  return wait;
}
