import assert from 'node:assert/strict';
import { itemAt, withinMs } from '#core/base';
import { eventually, range } from '#testing';
import type { Cluster } from './cluster/cluster.js';
import type { Link } from './cluster/link.js';
import type { Load } from './load/load.js';
import { BRIEF } from './load/pipeline.js';
import type { LinkName, PlannedFault, Service } from './schedule.js';

/** Takes effect at once. What it returns may wait for the hub to work again. */
export type Heal = () => void | Promise<void>;

/** Beyond every lease, window and time to live. */
const CLOCK_ERROR_MS = 3 * 3_600_000;
const FIRST_LOST_REPLY_MS = 10_000;

/** Resolves once the fault is in force. */
export async function inject(fault: PlannedFault, cluster: Cluster, load: Load): Promise<Heal> {
  const { pick } = fault;
  const replicaOf = (service: Service) => itemAt(cluster.replicas(service), pick % cluster.replicas(service).length);
  const daemonOf = (name: 'kafka' | 'postgres') => (name === 'kafka' ? cluster.kafka.leader(pick) : cluster.postgres);
  const processOf = (name: Service | 'kafka' | 'postgres') =>
    (name === 'kafka' || name === 'postgres' ? daemonOf(name) : replicaOf(name)).process;
  const linkOf = (name: LinkName): Link => {
    if (name === 'mqtt' || name === 'http') return cluster.entrances[name];
    return name === 'kafka' ? cluster.kafka.leader(pick).link : replicaOf(name.split('>')[0] as Service).options.link;
  };

  switch (fault.kind) {
    case 'kill':
    case 'scale-down': {
      const victim = processOf(fault.target);
      const stopped = victim.stop(fault.kind === 'kill' ? 'SIGKILL' : 'SIGTERM');
      return () => stopped.then(() => victim.start());
    }
    case 'scale-up': {
      const spare = cluster.spare(fault.target);
      spare.process.start();
      return async () => {
        await eventually(() => assert.ok(spare.isServing, `A new ${fault.target} does not start.`), 120);
        await spare.process.stop();
      };
    }
    case 'freeze': {
      const victim = processOf(fault.target);
      victim.freeze();
      return () => victim.thaw();
    }
    case 'full-disk': {
      const daemon = daemonOf(fault.target);
      daemon.fillDisk();
      return () => daemon.freeDisk();
    }
    case 'wrong-clock': {
      const replica = replicaOf(fault.target);
      replica.setClock(pick % 4 < 2 ? CLOCK_ERROR_MS : -CLOCK_ERROR_MS);
      return () => replica.setClock(0);
    }
    case 'retention':
      return passCheckpoint(cluster, load);
    default:
      return breakLink(fault.kind, linkOf(fault.target));
  }
}

async function breakLink(kind: 'cut' | 'stall' | 'half-open' | 'lose-replies', link: Link): Promise<Heal> {
  if (kind === 'cut') link.cut();
  else if (kind === 'stall') link.stall();
  else if (kind === 'half-open') link.halfOpen();
  // The wait is bounded, since a replica that has no work just now commits nothing.
  else await withinMs(FIRST_LOST_REPLY_MS, link.loseReplies());
  return () => link.heal();
}

/** Pauses a processor, and has Kafka's own retention remove what it has not read. */
async function passCheckpoint({ kafka: { log } }: Cluster, load: Load): Promise<Heal> {
  const call = (method: string, route: string, body: unknown) =>
    eventually(() => load.api.call(method, route, body), 120);
  const setPaused = (paused: boolean) => call('PATCH', '/api/processors/laggard', { paused });
  const events = range(50);
  const post = () => call('POST', `/api/streams/${BRIEF.name}/events`, events);

  await setPaused(true);
  await post();
  await eventually(() => log.changeRetention({ ...BRIEF, retentionDays: 1e-9 }));
  await eventually(async () =>
    assert.deepEqual(await log.offsetsAt(BRIEF.name, 'earliest'), await log.offsetsAt(BRIEF.name, 'latest')),
  );
  await eventually(() => log.changeRetention(BRIEF));
  load.removedUnread += events.length;
  return async () => {
    await post();
    await setPaused(false);
  };
}
