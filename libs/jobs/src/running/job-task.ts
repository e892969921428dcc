import { setImmediate } from 'node:timers/promises';
import type { EventLog } from '#event-log';
import type { Gap } from '#events';
import { pause } from '#pacing';
import { describeGap, type HeldTask } from '#processor-host';
import { holdsRows } from '#stream-sql';
import { Lane, nextArrival } from './arrivals.js';
import { CONFIRM_EVERY_MS, type LogEnds } from './log-ends.js';
import { RunningQuery, type Setup } from './running-query.js';

/** Leases, commits and other jobs get their turn after each slice. */
const SLICE_MS = 10;
/** Reading the time costs a tenth of an event. */
const EVENTS_A_LOOK = 32;
/** The least time between checkpoints: with a backlog, with only state to save, and with only the watermark. */
const COMMIT_MS = { busy: 500, quiet: 200, silent: 5000 };
/** A task whose function is stopped again and again gets this share of the process. */
const SHARE_OF_A_RUNAWAY = 0.2;

/** Reads one task's partitions into its query, and commits while it goes on. */
export class JobTask {
  readonly query: RunningQuery;
  readonly #lanes: readonly Lane[];
  readonly #isOrdered: boolean;
  readonly #gaps: Gap[] = [];
  #commit: Promise<void> = Promise.resolve();
  #isCommitting = false;
  #committed = { atMs: -Infinity, offsets: '', watermark: -Infinity };
  #isConfirming = false;
  #turns = 0;

  constructor(
    private readonly held: HeldTask,
    private readonly setup: Setup,
    private readonly log: EventLog,
    private readonly ends: LogEnds,
    private readonly signal: AbortSignal,
  ) {
    this.query = new RunningQuery(setup, (cause) => held.isMutedSince(cause));
    this.#isOrdered = setup.plan.nodes.some(holdsRows);
    // A reader for each, so that one that is far ahead can wait for the others.
    this.#lanes = setup.positions.map((position) => {
      const backlog = held.read([position], signal);
      return new Lane(
        position,
        () => backlog.takeSlice(),
        (gap) => (this.#gaps.push(gap), held.warn(describeGap(gap))),
      );
    });
    this.#committed = { atMs: -Infinity, offsets: this.#offsets, watermark: this.query.engine.watermark };
  }

  /** `beforeSlice` runs between events. Ends with no commit in flight. */
  async run(beforeSlice: () => void): Promise<void> {
    try {
      while (!this.signal.aborted) {
        beforeSlice();
        if (this.held.isReplayWanted) await this.#replay();
        const hasMore = await this.#paced(() => this.#work());
        const waitMs = this.#msUntilCommit(hasMore);
        if (this.query.isFull || (waitMs <= 0 && !this.#isCommitting)) await this.#beginCommit();
        if (hasMore) continue;
        this.#confirmSilence();
        await this.held.news.wait(waitMs > 0 ? waitMs : Infinity, this.signal);
      }
    } finally {
      await this.#commit;
    }
  }

  async #paced<Result>(work: () => Result): Promise<Result> {
    const { functions } = this.setup;
    const [startMs, stopped] = [performance.now(), functions?.stopped];
    const result = work();
    if (functions?.stopped !== stopped)
      await pause((performance.now() - startMs) * (1 / SHARE_OF_A_RUNAWAY - 1), this.signal);
    await setImmediate();
    return result;
  }

  /** One slice. Returns whether there is more to do at once. */
  #work(): boolean {
    const { query, held } = this;
    const endMs = performance.now() + SLICE_MS;
    const shouldPause = () => query.isFull || performance.now() > endMs;
    const eventsALook = this.setup.functions ? 1 : EVENTS_A_LOOK;
    for (let count = 0; ;) {
      const lane = this.#isOrdered ? nextArrival(this.#lanes) : this.#anyArrival(this.#turns++);
      if (typeof lane === 'number') return !query.engine.advance(lane, shouldPause);
      const { arrivalMs } = lane.next!;
      if (!query.engine.advance(arrivalMs, shouldPause)) return true;
      // The events of one batch arrive together, so no other lane's come between them.
      for (let record = lane.next; record && record.arrivalMs === arrivalMs; record = lane.next) {
        query.push(record, held.isMuted(lane.history, record), lane.origin?.origin);
        lane.take();
        if (++count % eventsALook === 0 ? shouldPause() : query.isFull) return true;
      }
    }
  }

  /** A query that needs no order waits for no partition. */
  #anyArrival(turn: number): Lane | number {
    const own = this.#lanes[turn % this.#lanes.length]!;
    return own.next ? own : (this.#lanes.find(({ next }) => next) ?? -Infinity);
  }

  /** Time passes in silence only as far as Kafka confirms that nothing came. */
  #confirmSilence(): void {
    const isNeeded = this.query.engine.isHolding || this.#lanes.some(({ next }) => next);
    if (this.#isConfirming || !isNeeded) return;
    this.#isConfirming = true;
    const streams = new Set(this.setup.positions.map(({ stream }) => stream));
    const confirm = async (stream: string) => {
      const confirmation = await this.ends.confirm(stream);
      for (const lane of this.#lanes) lane.confirm(stream, confirmation);
    };
    // The readers report an outage.
    void Promise.allSettled([...streams].map(confirm)).then(async () => {
      this.held.news.notify();
      await pause(CONFIRM_EVERY_MS, this.signal);
      this.#isConfirming = false;
      this.held.news.notify();
    });
  }

  get #offsets(): string {
    return this.#lanes.map(({ position }) => position.offset).join();
  }

  #msUntilCommit(hasMore: boolean): number {
    const { atMs, offsets, watermark } = this.#committed;
    const after = (ms: number) => atMs + ms - performance.now();
    if (hasMore) return after(COMMIT_MS.busy);
    if (this.query.hasResults) return 0;
    if (offsets !== this.#offsets || this.query.engine.state.changedPages > 0) return after(COMMIT_MS.quiet);
    return watermark === this.query.engine.watermark ? Infinity : after(COMMIT_MS.silent);
  }

  /** Waits for the commit before it, and throws if that one found the lease ended. */
  async #beginCommit(replayedDeadLetterIds: readonly number[] = []): Promise<void> {
    await this.#commit;
    const { checkpoint, failures } = this.query.takeCheckpoint();
    const progress = {
      positions: this.#lanes.map(({ position }) => position),
      gaps: this.#gaps.splice(0),
      replayedDeadLetterIds,
    };
    this.#committed = { atMs: performance.now(), offsets: this.#offsets, watermark: this.query.engine.watermark };
    this.#isCommitting = true;
    this.#commit = this.held
      .insist(() => failures.deadLetters(this.log))
      .then((deadLetters) => this.held.commit({ ...checkpoint, ...progress, deadLetters }));
    const onEnd = () => ((this.#isCommitting = false), this.held.news.notify());
    this.#commit.then(onEnd, onEnd);
  }

  async #replay(): Promise<void> {
    // Dead letters that are not saved yet could add parts to these.
    await this.#beginCommit();
    await this.#commit;
    const replays = await this.held.takeReplays();
    for (const replay of replays) {
      const { stream, partition } = replay.record;
      const position = this.held.positions.find(
        (position) => position.stream === stream && position.partition === partition,
      );
      await this.#paced(() => this.query.replay(replay, !position || this.held.isMuted(position, replay.record)));
    }
    await this.#beginCommit(replays.map(({ deadLetterId }) => deadLetterId));
  }
}
