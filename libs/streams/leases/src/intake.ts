import type { Backlog, Stretch } from './backlog.js';
import type { BatchLimits } from './batch-size.js';
import type { HeldTask } from './held-task.js';

/** A task that is behind waits so long for a full batch, which needs no more checkpoints than a small one. */
const GATHER_MS = 100;
/** A task that keeps up has less than this at hand, and must not wait behind those that do not. */
const SMALL_BYTES = 64 * 1024;
/** So many tasks may keep what they have fetched while they wait in line. Any others fetch it again. */
const MOST_HOLDING = 16;

/** Decides when a task gets its next events, and how many. */
export class Intake {
  backlog!: Backlog;
  #reading!: AbortController;
  #place: AbortController | undefined;

  constructor(
    private readonly held: HeldTask,
    private readonly limits: BatchLimits,
  ) {
    this.#read();
  }

  /** Gives nothing if the task must wait for news. `committed` is its latest checkpoint. */
  async take(committed: Promise<void>): Promise<Stretch | undefined> {
    // Live events wait for the checkpoint, so that all which come meanwhile share the next one.
    if (!this.backlog.isBehind) await committed;
    await this.#gather();
    await this.#takePlace(committed);
    const stretch = this.backlog.take();
    if (!stretch && !this.backlog.isBehind) this.#place?.abort();
    return stretch;
  }

  /** Frees what the stretch holds, once its last checkpoint is stored. If that fails, the task has ended. */
  finish({ release }: Stretch, committed: Promise<void>): void {
    const place = this.#place;
    this.#place = undefined;
    const free = () => {
      if (this.limits.reusesBytes) release?.();
      place?.abort();
    };
    committed.then(free, () => {});
  }

  async #gather(): Promise<void> {
    const { news, signal } = this.held;
    const endMs = performance.now() + GATHER_MS;
    while (this.backlog.isFilling && !signal.aborted && performance.now() < endMs)
      await news.wait(endMs - performance.now(), signal);
  }

  async #takePlace(committed: Promise<void>): Promise<void> {
    const { line } = this.limits;
    const { isBehind, bytes } = this.backlog;
    if (!line || this.#place?.signal.aborted === false || (!isBehind && bytes < SMALL_BYTES)) return;
    const mustDrop = bytes > 0 && line.waiting >= MOST_HOLDING;
    if (mustDrop) await this.#drop(committed);
    this.#place = await line.enter(this.held.signal);
    this.held.signal.throwIfAborted();
    if (!mustDrop) return;
    this.#read();
    this.backlog.isBehind = true;
  }

  async #drop(committed: Promise<void>): Promise<void> {
    this.#reading.abort();
    for (let slice; (slice = this.backlog.takeSlice());) slice.release?.();
    await committed;
  }

  #read(): void {
    const { held } = this;
    held.signal.throwIfAborted();
    const reading = (this.#reading = new AbortController());
    held.signal.addEventListener('abort', () => reading.abort(), { signal: reading.signal });
    this.backlog = held.read(held.positions, reading.signal, this.limits.fetches);
  }
}
