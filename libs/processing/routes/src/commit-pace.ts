const FULL_BYTES = { least: 128 * 1024, most: 2 * 1024 * 1024, shared: 64 * 1024 * 1024 };
const GAP_MS = { aTask: 10, mostAwaited: 500, unawaited: 1000, behind: 2000 };

/** A checkpoint costs as much as thousands of events, so the more tasks a worker has, the more each one gathers. */
export class CommitPace {
  /** A task with this much commits at once. */
  fullBytes = FULL_BYTES.most;
  readonly #tasks = new Set<object>();
  /** These have copies that wait for a checkpoint. */
  readonly #awaited = new Set<object>();

  add(task: object): void {
    this.#tasks.add(task);
    this.#share();
  }

  remove(task: object): void {
    this.#tasks.delete(task);
    this.#awaited.delete(task);
    this.#share();
  }

  /** Gives the time from a task's last checkpoint to its next. After a quiet while, a copy so leaves at once. */
  gapMs(task: object, { isAwaited, isBehind }: Record<'isAwaited' | 'isBehind', boolean>): number {
    if (isBehind) return GAP_MS.behind;
    if (!isAwaited) return GAP_MS.unawaited;
    return Math.min(GAP_MS.mostAwaited, GAP_MS.aTask * this.#awaited.add(task).size);
  }

  noteCommit(task: object): void {
    this.#awaited.delete(task);
  }

  #share(): void {
    this.fullBytes = Math.max(FULL_BYTES.least, Math.min(FULL_BYTES.most, FULL_BYTES.shared / this.#tasks.size));
  }
}
