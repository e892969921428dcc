import type { LogRecord, Slice } from '#events';
import { errorText, pause, retry, Wakeup } from '#foundation';
import { Backlog } from './backlog.js';
import { BatchSize } from './batch-size.js';
import { effectsOf } from './checkpoint.js';
import type { Assignment, Checkpoint, Lease, Position } from './checkpoint-store.js';
import type { FailureStreak } from './failure-streak.js';
import type { HostOptions } from './host.js';
import {
  advance,
  crossGap,
  describeGap,
  isHistory,
  isSamePartition,
  withoutRepeats,
  type Partition,
} from './position.js';
import { NO_OUTCOME, TaskLostError, type Outcome, type Task } from './task-handler.js';
import { Triage, type Steps } from './triage.js';

/** Each try to open may start a process. */
const OPEN_BACKOFF_MS = 10_000;

export const leaseId = ({ groupId, task, epoch }: Lease): string => `${groupId}/${task}/${epoch}`;

const NO_EFFECTS = effectsOf(NO_OUTCOME, [], () => false);

/** Where a run of records comes from: the log, or the dead letters. */
interface Feed {
  /** How a checkpoint records that some of them are done. */
  readonly progressOf: (done: LogRecord[]) => Partial<Checkpoint>;
  /** The records that have come since. */
  readonly peek: () => readonly LogRecord[];
  readonly take: () => readonly LogRecord[];
}

/** Runs one task for as long as one lease lasts: read, process, commit. */
export class TaskPump {
  /** Never rejects. */
  readonly ended: Promise<void>;
  readonly #stop = new AbortController();
  readonly #news = new Wakeup();
  readonly #batchSize = new BatchSize();
  #task!: Task;
  #backlog!: Backlog;
  #progress!: Omit<Assignment, 'state' | 'group'>;
  #handler: 'unopened' | 'open' | 'stale' = 'unopened';
  #replayWanted = false;
  #problem: string | null = null;

  constructor(
    readonly lease: Lease,
    readonly streak: FailureStreak,
    private readonly host: HostOptions,
    /** The end of this worker's last pump for the same task, whose handler calls must not overlap with ours. */
    predecessorEnded: Promise<void> = Promise.resolve(),
  ) {
    this.ended = predecessorEnded
      .then(() => this.#run())
      .catch((error) => void (this.stopping || host.log.error(`Task ${leaseId(lease)} stopped: ${errorText(error)}`)))
      .then(() => this.#close());
  }

  get stopping(): boolean {
    return this.#stop.signal.aborted;
  }

  stop(reason: 'released' | 'lost'): Promise<void> {
    this.#stop.abort(reason);
    return this.ended;
  }

  requestReplay(): void {
    this.#replayWanted = true;
    this.#news.notify();
  }

  async #run(): Promise<void> {
    const { signal } = this.#stop;
    await this.#open();
    if (this.#problem !== null) await this.#report(null);
    this.#backlog = new Backlog(this.host.source.reader(this.#progress.positions), {
      signal,
      onSlices: this.#news.notify,
      onHealth: (error) => this.#report(error === undefined ? null : errorText(error)),
    });
    while (!signal.aborted) {
      if (this.#replayWanted) await this.#replay();
      const slice = this.#backlog.take();
      if (slice) await this.#consume(slice);
      else if (!this.#replayWanted) await this.#news.wait(Infinity, signal);
    }
  }

  /** A handler that cannot open says nothing about any event, so the task waits for it. */
  async #open(): Promise<void> {
    const { store, handler } = this.host;
    const { signal } = this.#stop;
    if (this.#handler === 'stale') await this.#tell(() => handler.close(this.#task, 'restart'));
    const open = async () => {
      const { group, state, ...progress } = (await store.load(this.lease)) ?? this.#lost();
      signal.throwIfAborted();
      const partitions = progress.positions.map(({ stream, partition }) => ({ stream, partition }));
      this.#progress = progress;
      this.#task = { id: leaseId(this.lease), group, partitions, signal };
      return handler.open(this.#task, state);
    };
    const outcome = await this.#insist(open, OPEN_BACKOFF_MS);
    this.#handler = 'open';
    const hasEffects = outcome.state.length + outcome.commands.length + outcome.emits.length > 0;
    if (hasEffects) await this.#commit(effectsOf(outcome, [], () => false));
  }

  async #close(): Promise<void> {
    this.#stop.abort('lost');
    const reason = this.#stop.signal.reason as 'released' | 'lost';
    if (this.#handler !== 'unopened') await this.#tell(() => this.host.handler.close(this.#task, reason));
  }

  async #consume(slice: Slice): Promise<void> {
    if (slice.gap) {
      const problem = describeGap(slice.gap);
      await this.#commit({ positions: this.#with(crossGap(this.#position(slice), slice.gap)), gaps: [slice.gap] });
      this.host.log.warn(`${this.#name}: ${problem}`);
      return this.#tell(() => this.host.handler.warn(this.#task, problem));
    }
    const start = this.#position(slice);
    const records = withoutRepeats(start, slice.records);
    const unrepeated = (following: readonly LogRecord[]) => withoutRepeats(advance(start, records), following);
    await this.#settle(records, {
      progressOf: (done) => ({ positions: this.#with(advance(this.#position(slice), done)) }),
      peek: () => unrepeated(this.#backlog.peek(slice)),
      take: () => unrepeated(this.#backlog.takeFollowing(slice)),
    });
    if (this.#position(slice).offset < slice.nextOffset) {
      await this.#commit({ positions: this.#with({ ...this.#position(slice), offset: slice.nextOffset }) });
    }
  }

  async #replay(): Promise<void> {
    this.#replayWanted = false;
    const replays = await this.#insist(() => this.host.store.replays(this.lease));
    const ids = new Map(replays.map(({ record, deadLetterId }) => [record, deadLetterId]));
    await this.#settle([...ids.keys()], {
      progressOf: (done) => ({ replayedDeadLetterIds: done.map((record) => ids.get(record)!) }),
      // Live events can show that there is no outage, but they are not part of the replay.
      peek: () => this.#backlog.peek(replays[0]!.record),
      take: () => [],
    });
    this.#replayWanted ||= replays.length > 0;
  }

  /** What is taken from the feed on the way is added to `records`. */
  async #settle(records: LogRecord[], { progressOf, peek, take }: Feed): Promise<void> {
    let next = 0;
    const nextBatch = (count: number) => {
      if (next === records.length) for (const record of take()) records.push(record);
      const batch = next < records.length ? this.#leadingBatch(records.slice(next, next + count)) : [];
      next += batch.length;
      return batch;
    };
    const steps: Steps = {
      signal: this.#stop.signal,
      process: (part) => this.#process(part),
      commit: (failed, part, outcome) => {
        const effects = effectsOf(outcome, part, this.#isMuted);
        const progress = progressOf([...failed.map(({ record }) => record), ...part]);
        return this.#commit({ ...effects, ...progress, deadLetters: [...failed, ...effects.deadLetters] });
      },
      discard: () => (this.#handler = 'stale'),
      upcoming: () => [...records.slice(next), ...peek()],
      extend: nextBatch,
      wait: (problem, ms) => this.#wait(problem, ms),
    };
    while (next < records.length) await new Triage(nextBatch(this.#batchSize.events), steps, this.streak).settle();
  }

  /** A batch is all history or all live, so a command is judged rightly whichever event is named as its cause. */
  #leadingBatch(records: LogRecord[]): LogRecord[] {
    const first = records[0]!;
    const [position, muted] = [this.#position(first), this.#isMuted(first)];
    const end = records.findIndex((record) => this.#position(record) !== position || this.#isMuted(record) !== muted);
    return end < 0 ? records : records.slice(0, end);
  }

  readonly #isMuted = (record: LogRecord): boolean =>
    !this.#progress.commandsFromHistory && isHistory(this.#position(record), record);

  async #process(records: readonly LogRecord[]): Promise<Outcome> {
    try {
      this.#stop.signal.throwIfAborted();
      if (this.#handler !== 'open') await this.#open();
      return await this.#batchSize.learnFrom(records.length, () => this.host.handler.process(this.#task, records));
    } catch (error) {
      if (error instanceof TaskLostError) this.#handler = 'stale';
      throw error;
    }
  }

  async #commit(changes: Partial<Checkpoint>): Promise<void> {
    const { checkpoint: last, positions } = this.#progress;
    const checkpoint = { ...NO_EFFECTS, replayedDeadLetterIds: [], gaps: [], positions, ...changes, number: last + 1 };
    if (!(await this.#insist(() => this.host.store.commit(this.lease, checkpoint)))) this.#lost();
    this.#progress = { ...this.#progress, checkpoint: checkpoint.number, positions: checkpoint.positions };
    this.#problem = null;
    const [first] = checkpoint.deadLetters;
    if (first) {
      const more = checkpoint.deadLetters.length > 1 ? ` (and ${checkpoint.deadLetters.length - 1} more)` : '';
      this.host.log.warn(`${this.#name}: dead letter at offset ${first.record.offset}${more}: ${first.reason}`);
    }
  }

  #position(partition: Partition): Position {
    return this.#progress.positions.find((position) => isSamePartition(position, partition))!;
  }

  #with(moved: Position): Position[] {
    return this.#progress.positions.map((position) => (position === this.#position(moved) ? moved : position));
  }

  #lost(): never {
    this.#stop.abort('lost');
    throw new Error('The lease has ended.');
  }

  #insist<Result>(action: () => Promise<Result>, maxBackoffMs?: number): Promise<Result> {
    const onFailure = (error: unknown) => this.#report(errorText(error));
    return retry(action, { signal: this.#stop.signal, onFailure, maxBackoffMs });
  }

  async #wait(problem: string, ms: number): Promise<void> {
    const { signal } = this.#stop;
    signal.throwIfAborted();
    await this.#report(problem);
    await pause(ms, signal);
    signal.throwIfAborted();
  }

  async #report(problem: string | null): Promise<void> {
    if (problem !== null && problem !== this.#problem) this.host.log.warn(`${this.#name} is waiting. ${problem}`);
    this.#problem = problem;
    // The store may be the very thing that is away. A problem that lasts is reported again.
    await this.host.store.report(this.lease, problem).catch(() => {});
  }

  /** For calls into the handler whose failure changes nothing. */
  async #tell(call: () => Promise<void>): Promise<void> {
    await call().catch((error) => this.host.log.warn(`${this.#name}: ${errorText(error)}`));
  }

  get #name(): string {
    return `${(this.#task as Task | undefined)?.group.name ?? this.lease.groupId}/${this.lease.task}`;
  }
}
