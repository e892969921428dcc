/** The least time between checkpoints: with a backlog, with only state to save in sparse or dense traffic, and with only the watermark. */
export const COMMIT_MS = { busy: 500, quiet: 200, dense: 1000, silent: 5000 };
/** For making checkpoints. Sending and storing them costs as much again, and a backlog soon outdates what they hold. */
const SHARE_OF_SAVING = 0.04;

/** Spaces the checkpoints of one process's tasks that have a backlog, so that saving takes a share of its time in all. */
export class CommitPace {
  #bookedUntilMs = -Infinity;

  /** How long a task waits for its next checkpoint, after one that took `savingMs` to make. */
  waitAfter(savingMs: number, nowMs: number): number {
    const waitMs = Math.min(COMMIT_MS.silent, Math.max(0, this.#bookedUntilMs - nowMs) + savingMs / SHARE_OF_SAVING);
    this.#bookedUntilMs = nowMs + waitMs;
    return Math.max(COMMIT_MS.busy, waitMs);
  }
}
