import { errorText, must, Wakeup, withinMs } from '#core/base';
import { fairShare } from './balance.js';
import { BatchSize, type BatchLimits } from './batch-size.js';
import type { Lease, Worker } from './checkpoint-store.js';
import { Evidence } from './failures/evidence.js';
import { HeldTask, leaseId, type TaskDriver, type TaskServices } from './held-task.js';
import type { TaskHandler } from './task-handler.js';
import { TaskPump } from './task-pump.js';

/** A dead worker's tasks move after at most one lease and one round. */
const LEASE_MS = 9000;
const ROUND_MS = 2000;
/** How long a task may take to finish its batch and close before its lease is given up regardless. */
const HANDOVER_MS = 1000;

export interface HostOptions extends TaskServices {
  readonly worker: Worker;
  readonly handler: TaskHandler | TaskDriver;
  /** These run the groups of their kinds in the handler's place. */
  readonly drivers?: Readonly<Record<string, TaskHandler | TaskDriver>>;
  readonly batches?: BatchLimits | undefined;
}

/** Holds this worker's fair share of the leases, and runs a task under each. */
export class EventProcessorHost {
  readonly #pumps = new Map<string, HeldTask>();
  /** By task. A pump stays here until it has ended, which may be well after its lease. */
  readonly #latest = new Map<string, HeldTask>();
  readonly #handovers = new WeakSet<HeldTask>();
  readonly #evidence = new WeakMap<HeldTask, Evidence>();
  readonly #changed = new Wakeup();
  readonly #closing = new AbortController();
  #running: Promise<void> | undefined;
  #expiry: NodeJS.Timeout | undefined;

  constructor(private readonly options: HostOptions) {}

  start(): void {
    this.options.store.watch(this.#changed.notify);
    this.#running = this.#run();
  }

  /** Finishes the batches in hand, and frees the leases for other workers at once. */
  async close(): Promise<void> {
    const { store, worker } = this.options;
    this.#closing.abort();
    await Promise.all([...this.#pumps.values()].map((pump) => withinMs(HANDOVER_MS, pump.stop('released'))));
    clearTimeout(this.#expiry);
    // If the store is away, the leases run out by themselves.
    await withinMs(
      ROUND_MS,
      Promise.resolve(this.#running).then(() => store.leave(worker)),
    );
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    let failing = false;
    while (!signal.aborted) {
      try {
        await this.#round();
        failing = false;
      } catch (error) {
        if (!failing) this.options.log.warn(`Cannot renew the leases: ${errorText(error)}`);
        failing = true;
      }
      await this.#changed.wait(ROUND_MS, signal);
    }
  }

  async #round(): Promise<void> {
    const { store, worker } = this.options;
    const view = await store.renew(worker, LEASE_MS);
    if (this.#closing.signal.aborted) return;
    this.#stopAllUnlessRenewed();

    const owned = new Map(view.tasks.filter(({ owner }) => owner === worker.id).map((task) => [leaseId(task), task]));
    const share = fairShare(view, worker.id);
    const wanted = new Set(share.map(leaseId));
    for (const [id, pump] of this.#pumps) {
      if (!owned.has(id)) this.#handOver(pump, 'lost');
      else if (!wanted.has(id)) this.#handOver(pump, 'released');
      else if (owned.get(id)?.hasReplays) pump.requestReplay();
    }

    // A lease of ours that has no pump stems from a lost reply. It is claimed anew, so no two pumps share an epoch.
    const idle = (task: Lease) => !this.#pumps.has(leaseId(task));
    for (const [id, task] of owned) if (idle(task) && !wanted.has(id)) await store.release(task);
    const free = share.filter((task) => (task.owner ?? worker.id) === worker.id && idle(task));
    if (free.length === 0) return;
    for (const lease of await store.claim(worker, free))
      this.#begin(lease, free.find(({ groupId }) => groupId === lease.groupId)?.kind);
  }

  /** Fencing keeps a cut-off worker's results out of the store; this also stops its side effects. */
  #stopAllUnlessRenewed(): void {
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => this.#pumps.forEach((pump) => this.#handOver(pump, 'lost')), LEASE_MS);
  }

  #begin(lease: Lease, kind = ''): void {
    if (this.#closing.signal.aborted) return;
    const sibling = [...this.#pumps.values()].find((pump) => pump.lease.groupId === lease.groupId && !pump.stopping);
    const task = `${lease.groupId}/${lease.task}`;
    const evidence = sibling ? must(this.#evidence.get(sibling), 'each pump has its evidence') : new Evidence();
    const { drivers, batches } = this.options;
    const handler = drivers?.[kind] ?? this.options.handler;
    const driver =
      'drive' in handler
        ? handler
        : { drive: (held: HeldTask) => new TaskPump(held, handler, evidence, new BatchSize(batches)).run() };
    const pump = new HeldTask(lease, this.options, driver, this.#latest.get(task)?.ended);
    this.#evidence.set(pump, evidence);
    this.#pumps.set(leaseId(lease), pump);
    this.#latest.set(task, pump);
    void pump.ended.then(() => {
      if (this.#latest.get(task) === pump) this.#latest.delete(task);
      this.#handOver(pump, 'lost');
    });
  }

  #handOver(pump: HeldTask, reason: 'released' | 'lost'): void {
    if (this.#handovers.has(pump) || this.#closing.signal.aborted) return;
    this.#handovers.add(pump);
    const handover = async () => {
      await withinMs(HANDOVER_MS, pump.stop(reason));
      // If this fails, the next round finds a lease with no pump, and deals with it.
      if (reason === 'released') await this.options.store.release(pump.lease).catch(() => {});
      this.#pumps.delete(leaseId(pump.lease));
    };
    void handover();
  }
}
