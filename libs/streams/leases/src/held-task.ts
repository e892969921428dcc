import { errorText, pause, retry, Wakeup, type Log } from '#core/base';
import type { LogPosition, LogRecord, RecordReader } from '#core/events';
import { Backlog } from './backlog.js';
import type { Assignment, Checkpoint, CheckpointStore, Lease, Position, Replay } from './checkpoint-store.js';
import { changesOf, NO_OUTCOME } from './outcome.js';
import { isHistory, isMuted, isSamePartition } from './position.js';
import { readAllowance } from './read-allowance.js';
import { Silence, type Confirm } from './timers/silence.js';

export const leaseId = ({ groupId, task, epoch }: Lease): string => `${groupId}/${task}/${epoch}`;

const NOTHING = { ...changesOf(NO_OUTCOME), replayedDeadLetterIds: [], gaps: [] };

export interface TaskServices {
  readonly store: CheckpointStore;
  readonly source: { reader(from: readonly LogPosition[]): RecordReader };
  readonly confirm: Confirm;
  readonly log: Log;
}

/** Work that reads and commits by itself, since batches of one partition would not suit it. */
export interface TaskDriver {
  /** Goes on until the task's signal aborts. */
  drive(task: HeldTask): Promise<void>;
}

/** One task, for as long as one lease lasts. */
export class HeldTask {
  /** Never rejects. */
  readonly ended: Promise<void>;
  /** Events have been fetched, or a replay is wanted. */
  readonly news = new Wakeup();
  isReplayWanted = false;
  readonly #stop = new AbortController();
  #progress!: Omit<Assignment, 'state'>;
  #problem: string | null = null;

  constructor(
    readonly lease: Lease,
    private readonly host: TaskServices,
    driver: TaskDriver,
    /** The end of this worker's last run of the same task, which must not overlap with ours. */
    predecessorEnded: Promise<void> = Promise.resolve(),
  ) {
    this.ended = predecessorEnded
      .then(() => driver.drive(this))
      .catch((error) => void (this.stopping || host.log.error(`Task ${leaseId(lease)} stopped: ${errorText(error)}`)))
      .then(() => this.#stop.abort('lost'));
  }

  /** Its reason is `released` or `lost`. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get stopping(): boolean {
    return this.signal.aborted;
  }

  /** As last committed. */
  get positions(): readonly Position[] {
    return this.#progress.positions;
  }

  get commandsFromHistory(): boolean {
    return this.#progress.commandsFromHistory;
  }

  get name(): string {
    return `${(this.#progress as Assignment | undefined)?.group.name ?? this.lease.groupId}/${this.lease.task}`;
  }

  stop(reason: 'released' | 'lost'): Promise<void> {
    this.#stop.abort(reason);
    return this.ended;
  }

  requestReplay(): void {
    this.isReplayWanted = true;
    this.news.notify();
  }

  /** Gives the last checkpoint. A driver that has read its state by itself goes without that. */
  async load({ hasState = true } = {}): Promise<Assignment> {
    const { state, ...progress } = (await this.host.store.load(this.lease, hasState)) ?? this.#lost();
    this.signal.throwIfAborted();
    this.#progress = progress;
    return { ...progress, state };
  }

  read(from: readonly LogPosition[], signal = this.signal, fetches?: number): Backlog {
    const onHealth = (error?: unknown) => this.report(error === undefined ? null : errorText(error));
    const hooks = { signal, onSlices: this.news.notify, onHealth };
    return new Backlog(this.host.source.reader(from), hooks, readAllowance, fetches);
  }

  /** Its answers are news. */
  silence(): Silence {
    return new Silence(this.host.confirm, this.news.notify);
  }

  isMuted(position: Pick<Position, 'liveFrom'>, record: LogRecord): boolean {
    return isMuted(isHistory(position, record), this);
  }

  /** The same for an event that was taken as live, and that a restore has made history since. */
  isMutedSince(event: LogPosition): boolean {
    const liveFrom = this.positions.find((position) => isSamePartition(position, event))?.liveFrom ?? 0;
    return isMuted(event.offset >= 0 && event.offset < liveFrom, this);
  }

  async takeReplays(): Promise<Replay[]> {
    this.isReplayWanted = false;
    const replays = await this.insist(() => this.host.store.replays(this.lease));
    this.isReplayWanted ||= replays.length > 0;
    return replays;
  }

  /** Throws if the lease has ended. Calls must not overlap. */
  async commit(changes: Partial<Checkpoint>): Promise<void> {
    const { checkpoint: last, positions } = this.#progress;
    const checkpoint = { ...NOTHING, positions, ...changes, number: last + 1 };
    if (!(await this.insist(() => this.host.store.commit(this.lease, checkpoint)))) this.#lost();
    this.#progress = { ...this.#progress, checkpoint: checkpoint.number, positions: checkpoint.positions };
    this.#problem = null;
    const [first] = checkpoint.deadLetters;
    if (first) {
      const more = checkpoint.deadLetters.length > 1 ? ` (and ${checkpoint.deadLetters.length - 1} more)` : '';
      this.warn(`dead letter at offset ${first.record.offset}${more}: ${first.reason}`);
    }
  }

  /** Tries until it works or the task stops, and tells users why it is waiting. */
  insist<Result>(action: () => Promise<Result>, maxBackoffMs?: number): Promise<Result> {
    const onFailure = (error: unknown) => this.report(errorText(error));
    return retry(action, { signal: this.signal, onFailure, maxBackoffMs });
  }

  /** Throws when the task is to stop. A halt is a problem that lasts until somebody acts. */
  async wait(problem: string, ms: number, isHalt = false): Promise<void> {
    this.signal.throwIfAborted();
    await this.report(problem, isHalt);
    await pause(ms, this.signal);
    this.signal.throwIfAborted();
  }

  async report(problem: string | null, isHalt = false): Promise<void> {
    if (problem === null && this.#problem === null) return;
    if (problem !== null && problem !== this.#problem) this.host.log.warn(`${this.name} is waiting. ${problem}`);
    this.#problem = problem;
    // The store may be the very thing that is away. A problem that lasts is reported again.
    await this.host.store.report(this.lease, problem, isHalt).catch(() => {});
  }

  warn(problem: string): void {
    this.host.log.warn(`${this.name}: ${problem}`);
  }

  #lost(): never {
    this.#stop.abort('lost');
    throw new Error('The lease has ended.');
  }
}
