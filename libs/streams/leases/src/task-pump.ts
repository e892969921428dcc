import { backoffMs, errorText, itemAt, must, mustFind } from '#core/base';
import type { LogRecord } from '#core/events';
import type { Stretch } from './backlog.js';
import { MOST_EVENTS_A_CALL, type BatchSize } from './batch-size.js';
import type { Checkpoint, Position } from './checkpoint-store.js';
import type { Evidence } from './failures/evidence.js';
import { Triage, type Steps } from './failures/triage.js';
import { leaseId, type HeldTask } from './held-task.js';
import { Intake } from './intake.js';
import { changesOf, type Outcome } from './outcome.js';
import {
  advance,
  crossGap,
  describeGap,
  isMuted,
  isSamePartition,
  withoutRepeats,
  type Partition,
} from './position.js';
import { TaskLostError, type CloseReason, type Task, type TaskHandler } from './task-handler.js';
import type { Silence } from './timers/silence.js';
import type { StoredTimer } from './timers/timer-queue.js';

/** Each try to open may start a process. */
const OPEN_BACKOFF_MS = 10_000;
const TIMER_BACKOFF_MS = 3000;

/** Where a run of records comes from: the log, or the dead letters. */
interface Feed {
  /** How a checkpoint records that some of them are done. */
  readonly progressOf: (done: LogRecord[]) => Partial<Checkpoint>;
  /** The records that have come since. */
  readonly peek: () => readonly LogRecord[];
  readonly isReplay: boolean;
}

/** Feeds a handler the batches of one task: read, process, commit. In a backlog, all three go on at once. */
export class TaskPump {
  #task!: Task;
  #intake!: Intake;
  #phase: 'unopened' | 'open' | 'stale' = 'unopened';
  /** They include the checkpoint that is being written. */
  #positions: readonly Position[] = [];
  /** Settles with the latest checkpoint. If that fails the task has ended, and no later one is tried. */
  #committed = Promise.resolve();
  #nextTimerMs = Infinity;

  constructor(
    private readonly held: HeldTask,
    private readonly handler: TaskHandler,
    private readonly evidence: Evidence,
    private readonly batchSize: BatchSize,
  ) {}

  async run(): Promise<void> {
    const { held } = this;
    try {
      await this.#open();
      await held.report(null);
      this.#intake = new Intake(held, this.batchSize.limits);
      const silence = held.silence();
      while (!held.stopping) {
        if (held.isReplayWanted) await this.#replay();
        const hadEvents = await this.#consumeNext();
        if (!hadEvents && !held.isReplayWanted) await this.#idle(silence);
      }
    } finally {
      await Promise.allSettled([this.#committed]);
      const reason = (held.signal.reason ?? 'lost') as CloseReason;
      if (this.#phase !== 'unopened') await this.#tell(() => this.handler.close(this.#task, reason));
    }
  }

  /** Time passes with no event only as far as the log confirms that none came. */
  async #idle(silence: Silence): Promise<void> {
    const { held } = this;
    const position = itemAt(this.#positions, 0);
    const completeMs = silence.completeMsAt(position);
    if (this.#nextTimerMs <= completeMs) return this.#fireTimers(completeMs);
    await held.news.wait(silence.watch(position.stream, this.#nextTimerMs), held.signal);
  }

  /** A timer cannot be set aside as an event can, so the task waits for one that fails. */
  async #fireTimers(untilMs: number): Promise<void> {
    for (let most = MOST_EVENTS_A_CALL, failures = 0; this.#nextTimerMs <= untilMs;) {
      let outcome: Outcome;
      try {
        outcome = await this.#step(async (task) =>
          must(await this.handler.fireTimers?.(task, { untilMs, most }), 'a handler that has timers can fire them'),
        );
      } catch (error) {
        await this.#committed;
        const problem = `A timer fails, and is tried again: ${errorText(error)}`;
        await this.held.wait(problem, backoffMs(++failures, TIMER_BACKOFF_MS));
        most = 1;
        continue;
      }
      await this.#commit(this.#take(outcome));
      most = Math.min(MOST_EVENTS_A_CALL, most * 2);
      failures = 0;
    }
  }

  /** Gives what to commit of an outcome. */
  #take(outcome: Outcome, records: readonly LogRecord[] = []): ReturnType<typeof changesOf> {
    this.#nextTimerMs = outcome.nextTimerMs ?? this.#nextTimerMs;
    return changesOf(outcome, records, { partition: itemAt(this.#task.partitions, 0), isMuted: this.#isMuted });
  }

  /** A handler that cannot open says nothing about any event, so the task waits for it. */
  async #open(): Promise<void> {
    const { held, handler } = this;
    await this.#committed;
    if (this.#phase === 'stale') await this.#tell(() => handler.close(this.#task, 'restart'));
    const open = async () => {
      const { group, state, positions } = await held.load();
      this.#positions = positions;
      const partitions = positions.map(({ stream, partition }) => ({ stream, partition }));
      this.#task = { id: leaseId(held.lease), group, partitions, signal: held.signal, isMuted: this.#isMuted };
      return handler.open(this.#task, state);
    };
    const outcome = await held.insist(open, OPEN_BACKOFF_MS);
    this.#phase = 'open';
    const changes = this.#take(outcome);
    if (outcome.state.length + outcome.effects.length > 0) await held.commit(changes);
  }

  /** Returns once the checkpoint before it is stored, so the handler is at most one batch ahead of the store. */
  async #commit(changes: Partial<Checkpoint>): Promise<void> {
    await this.#committed;
    this.#positions = changes.positions ?? this.#positions;
    this.#committed = this.held.commit(changes);
    // Whatever waits for it next gets its failure.
    this.#committed.catch(() => {});
    // The next batch may read the twins that this one patches.
    if (changes.effects?.some(({ kind }) => kind === 'patch')) await this.#committed;
  }

  /** In the loop itself, its variable would keep the records alive during the next wait. */
  async #consumeNext(): Promise<boolean> {
    const slice = await this.#intake.take(this.#committed);
    if (!slice) return false;
    await this.#consume(slice);
    this.#intake.finish(slice, this.#committed);
    return true;
  }

  async #consume(slice: Stretch): Promise<void> {
    if (slice.gap) {
      const problem = describeGap(slice.gap);
      await this.#commit({ positions: this.#with(crossGap(this.#position(slice), slice.gap)), gaps: [slice.gap] });
      await this.#committed;
      this.held.warn(problem);
      return this.#tell(() => this.handler.warn(this.#task, problem));
    }
    const start = this.#position(slice);
    const records = withoutRepeats(start, slice.records);
    await this.#settle(records, {
      progressOf: (done) => ({ positions: this.#with(advance(this.#position(slice), done)) }),
      peek: () => withoutRepeats(advance(start, records), this.#intake.backlog.peek(slice)),
      isReplay: false,
    });
    if (this.#position(slice).offset < slice.nextOffset) {
      await this.#commit({ positions: this.#with({ ...this.#position(slice), offset: slice.nextOffset }) });
    }
  }

  async #replay(): Promise<void> {
    await this.#committed;
    const replays = await this.held.takeReplays();
    const ids = new Map(replays.map(({ record, deadLetterId }) => [record, deadLetterId]));
    await this.#settle([...ids.keys()], {
      progressOf: (done) => ({
        replayedDeadLetterIds: done.map((record) => must(ids.get(record), 'a replay has its dead letter')),
      }),
      peek: () => [],
      isReplay: true,
    });
  }

  async #settle(records: readonly LogRecord[], { progressOf, peek, isReplay }: Feed): Promise<void> {
    let next = 0;
    const steps: Steps = {
      signal: this.held.signal,
      isReplay,
      reach: ({ arrivalMs }) => this.#fireTimers(arrivalMs),
      process: (part, onOutsideCall) => this.#process(part, onOutsideCall),
      commit: (failed, part, outcome) => {
        const changes = this.#take(outcome, part);
        const progress = progressOf([...failed.map(({ record }) => record), ...part]);
        return this.#commit({ ...changes, ...progress, deadLetters: [...failed, ...changes.deadLetters] });
      },
      discard: () => (this.#phase = 'stale'),
      upcoming: () => [...records.slice(next), ...peek()],
      wait: async (problem, ms) => {
        // A checkpoint clears the problem.
        await this.#committed;
        // Later events can show whether this is an outage, so they must be at hand after the wait.
        this.#intake.backlog.want();
        return this.held.wait(problem, ms);
      },
    };
    while (next < records.length) {
      const batch = this.#leadingBatch(records.slice(next, next + this.batchSize.events));
      next += batch.length;
      await new Triage(batch, steps, this.evidence).settle();
    }
  }

  /** A batch is all history or all live, so a command is judged rightly whichever event is named as its cause. */
  #leadingBatch(records: LogRecord[]): LogRecord[] {
    const first = itemAt(records, 0);
    const position = this.#position(first);
    const muted = this.#isMuted(first);
    const end = records.findIndex(
      (record) => !isSamePartition(record, position) || this.held.isMuted(position, record) !== muted,
    );
    return end < 0 ? records : records.slice(0, end);
  }

  readonly #isMuted = (cause: LogRecord | StoredTimer): boolean => {
    if (!('dueMs' in cause)) return this.held.isMuted(this.#position(cause), cause);
    const place = { ...itemAt(this.#task.partitions, 0), offset: cause.offset };
    return isMuted(cause.isBackfill, this.held) || this.held.isMutedSince(place);
  };

  #process(records: readonly LogRecord[], onOutsideCall: () => void): Promise<Outcome> {
    return this.#step((task) =>
      this.batchSize.learnFrom(records.length, () => this.handler.process({ ...task, onOutsideCall }, records)),
    );
  }

  async #step(call: (task: Task) => Promise<Outcome>): Promise<Outcome> {
    try {
      this.held.signal.throwIfAborted();
      if (this.#phase !== 'open') await this.#open();
      return await call(this.#task);
    } catch (error) {
      if (error instanceof TaskLostError) this.#phase = 'stale';
      throw error;
    }
  }

  #position(partition: Partition): Position {
    return mustFind(
      this.#positions,
      (position) => isSamePartition(position, partition),
      'the task holds the partition',
    );
  }

  #with(moved: Position): Position[] {
    return this.#positions.map((position) => (position === this.#position(moved) ? moved : position));
  }

  /** For calls into the handler whose failure changes nothing. */
  async #tell(call: () => Promise<void>): Promise<void> {
    await call().catch((error) => this.held.warn(errorText(error)));
  }
}
