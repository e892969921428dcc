import { errorText, itemAt, must, mustFind } from '#core/base';
import type { LogRecord } from '#core/events';
import type { Backlog, Stretch } from './backlog.js';
import type { BatchSize } from './batch-size.js';
import type { Checkpoint, Position } from './checkpoint-store.js';
import type { Evidence } from './failures/evidence.js';
import { Triage, type Steps } from './failures/triage.js';
import { leaseId, type HeldTask } from './held-task.js';
import { changesOf, type Outcome } from './outcome.js';
import { advance, crossGap, describeGap, isSamePartition, withoutRepeats, type Partition } from './position.js';
import { TaskLostError, type CloseReason, type Task, type TaskHandler } from './task-handler.js';

/** Each try to open may start a process. */
const OPEN_BACKOFF_MS = 10_000;

/** Where a run of records comes from: the log, or the dead letters. */
interface Feed {
  /** How a checkpoint records that some of them are done. */
  readonly progressOf: (done: LogRecord[]) => Partial<Checkpoint>;
  /** The records that have come since. */
  readonly peek: () => readonly LogRecord[];
  readonly isReplay: boolean;
}

/** Feeds a handler the batches of one task: read, process, commit. */
export class TaskPump {
  #task!: Task;
  #backlog!: Backlog;
  #phase: 'unopened' | 'open' | 'stale' = 'unopened';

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
      this.#backlog = held.read(held.positions);
      while (!held.stopping) {
        if (held.isReplayWanted) await this.#replay();
        const slice = this.#backlog.take();
        if (slice) await this.#consume(slice);
        else if (!held.isReplayWanted) await held.news.wait(Infinity, held.signal);
      }
    } finally {
      const reason = (held.signal.reason ?? 'lost') as CloseReason;
      if (this.#phase !== 'unopened') await this.#tell(() => this.handler.close(this.#task, reason));
    }
  }

  /** A handler that cannot open says nothing about any event, so the task waits for it. */
  async #open(): Promise<void> {
    const { held, handler } = this;
    if (this.#phase === 'stale') await this.#tell(() => handler.close(this.#task, 'restart'));
    const open = async () => {
      const { group, state, positions } = await held.load();
      const partitions = positions.map(({ stream, partition }) => ({ stream, partition }));
      this.#task = { id: leaseId(held.lease), group, partitions, signal: held.signal };
      return handler.open(this.#task, state);
    };
    const outcome = await held.insist(open, OPEN_BACKOFF_MS);
    this.#phase = 'open';
    if (outcome.state.length + outcome.effects.length > 0) await held.commit(changesOf(outcome));
  }

  async #consume(slice: Stretch): Promise<void> {
    if (slice.gap) {
      const problem = describeGap(slice.gap);
      await this.held.commit({ positions: this.#with(crossGap(this.#position(slice), slice.gap)), gaps: [slice.gap] });
      this.held.warn(problem);
      return this.#tell(() => this.handler.warn(this.#task, problem));
    }
    const start = this.#position(slice);
    const records = withoutRepeats(start, slice.records);
    await this.#settle(records, {
      progressOf: (done) => ({ positions: this.#with(advance(this.#position(slice), done)) }),
      peek: () => withoutRepeats(advance(start, records), this.#backlog.peek(slice)),
      isReplay: false,
    });
    if (this.#position(slice).offset < slice.nextOffset) {
      await this.held.commit({ positions: this.#with({ ...this.#position(slice), offset: slice.nextOffset }) });
    }
  }

  async #replay(): Promise<void> {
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
      process: (part, onOutsideCall) => this.#process(part, onOutsideCall),
      commit: (failed, part, outcome) => {
        const changes = changesOf(outcome, part, this.#isMuted);
        const progress = progressOf([...failed.map(({ record }) => record), ...part]);
        return this.held.commit({ ...changes, ...progress, deadLetters: [...failed, ...changes.deadLetters] });
      },
      discard: () => (this.#phase = 'stale'),
      upcoming: () => [...records.slice(next), ...peek()],
      wait: (problem, ms) => {
        // Later events can show whether this is an outage, so they must be at hand after the wait.
        this.#backlog.want();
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

  readonly #isMuted = (record: LogRecord): boolean => this.held.isMuted(this.#position(record), record);

  async #process(records: readonly LogRecord[], onOutsideCall: () => void): Promise<Outcome> {
    try {
      this.held.signal.throwIfAborted();
      if (this.#phase !== 'open') await this.#open();
      const task = { ...this.#task, onOutsideCall };
      return await this.batchSize.learnFrom(records.length, () => this.handler.process(task, records));
    } catch (error) {
      if (error instanceof TaskLostError) this.#phase = 'stale';
      throw error;
    }
  }

  #position(partition: Partition): Position {
    return mustFind(
      this.held.positions,
      (position) => isSamePartition(position, partition),
      'the task holds the partition',
    );
  }

  #with(moved: Position): Position[] {
    return this.held.positions.map((position) => (position === this.#position(moved) ? moved : position));
  }

  /** For calls into the handler whose failure changes nothing. */
  async #tell(call: () => Promise<void>): Promise<void> {
    await call().catch((error) => this.held.warn(errorText(error)));
  }
}
