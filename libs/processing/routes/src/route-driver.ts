import type { HeldTask, TaskDriver } from '#streams/leases';
import { CommitPace } from './commit-pace.js';
import { RouteTask, type RouteServices } from './route-task.js';
import { SharedReads } from './shared-read.js';

/** Runs the tasks of all routes on one worker. Each has its own lease and checkpoints, and they share their reads. */
export class RouteDriver implements TaskDriver {
  readonly #reads: SharedReads;
  readonly #pace = new CommitPace();

  constructor(private readonly services: RouteServices) {
    this.#reads = new SharedReads(services);
  }

  async drive(held: HeldTask): Promise<void> {
    const task = await held.insist(() => RouteTask.load(held, this.services, this.#pace));
    await held.report(null);
    this.#pace.add(task);
    try {
      await task.run(() => this.#reads.add(task));
    } finally {
      this.#reads.remove(task);
      this.#pace.remove(task);
    }
  }
}
