import { must, pause } from '#core/base';
import { hasOwnTimes, holdsRows } from '#languages/stream-sql';
import type { EventLog } from '#platform/kafka';
import { TaskLanes, type Lane, type LogEnds } from '#streams/groups';
import type { CatchUpLine, HeldTask } from '#streams/leases';
import type { Messages } from '../messages.js';
import type { TaskReferences } from '../versions/task-references.js';
import { BatchPace } from './batch-pace.js';
import { COMMIT_MS, type CommitPace } from './commit-pace.js';
import { TooMuchOutput } from './effects.js';
import { RunningQuery, type Setup } from './running-query.js';
import { nextTurnAfter, TURN_MS } from './turns.js';

/** A task whose function is stopped again and again gets this share of the process. */
const SHARE_OF_A_RUNAWAY = 0.2;

interface Surroundings {
  readonly eventLog: EventLog;
  readonly ends: LogEnds;
  readonly pace: CommitPace;
  readonly line: CatchUpLine;
}

/** Reads one task's partitions into its query, and commits while it goes on. */
export class JobTask {
  readonly query: RunningQuery;
  readonly #lanes: TaskLanes;
  readonly #isOrdered: boolean;
  readonly #hasOwnTimes: boolean;
  readonly #batches = new BatchPace();
  #commit: Promise<void> = Promise.resolve();
  #isCommitting = false;
  #committed: { readonly atMs: number; readonly offsets: string; readonly watermark: number };
  #busyWaitMs = COMMIT_MS.busy;
  /** Its last place among those that catch up, and where it stood on getting that. */
  #stay: { readonly place: AbortController; readonly offsets: string } | undefined;

  constructor(
    private readonly held: HeldTask,
    private readonly setup: Setup,
    private readonly references: TaskReferences,
    private readonly around: Surroundings,
    private readonly signal: AbortSignal,
  ) {
    const { plan, positions } = setup;
    this.query = new RunningQuery(setup, (cause) => held.isMutedSince(cause));
    this.#lanes = new TaskLanes(held, around.ends, positions, signal);
    this.#isOrdered = plan.nodes.some(holdsRows);
    this.#hasOwnTimes = hasOwnTimes(plan);
    this.query.engine.limitBatches(this.#batches.rows);
    this.#committed = { atMs: -Infinity, offsets: this.#offsets, watermark: this.query.engine.watermark };
  }

  /** Ends with no commit in flight. */
  async run(): Promise<void> {
    try {
      await this.#restore();
      while (!this.signal.aborted) {
        if (this.held.isReplayWanted && !this.query.engine.isPaused) await this.#replay();
        const hasMore = await this.#paced(() => this.#work());
        const waitMs = await this.#commitIfDue(hasMore || (this.#lanes.isBehind && this.#hasReadOn));
        if (this.#needsPlace()) await this.#waitInLine();
        else if (!hasMore) await this.#waitForNews(waitMs);
      }
    } catch (error) {
      // A new run begins with batches of one, which may fit.
      throw error instanceof TooMuchOutput && this.#batches.rows > 1 ? new Error(error.message) : error;
    } finally {
      await this.#commit;
    }
  }

  async #restore(): Promise<void> {
    const turn = () => {
      const endMs = performance.now() + TURN_MS;
      return this.query.engine.restore(() => performance.now() > endMs);
    };
    while (!(await this.#paced(turn))) this.signal.throwIfAborted();
  }

  async #paced<Result>(work: () => Result): Promise<Result> {
    const { functions } = this.setup;
    const startMs = performance.now();
    const stopped = functions?.stopped;
    const result = work();
    if (functions?.stopped !== stopped)
      await pause((performance.now() - startMs) * (1 / SHARE_OF_A_RUNAWAY - 1), this.signal);
    await nextTurnAfter(performance.now() - startMs);
    return result;
  }

  /** Tells after each batch whether a turn that begins now is over. */
  #turn(): () => boolean {
    const { query } = this;
    let lastMs = performance.now();
    let lastLength = query.outputLength;
    const endMs = lastMs + TURN_MS;
    return () => {
      const nowMs = performance.now();
      this.#batches.note(nowMs - lastMs, query.outputLength - lastLength, !this.setup.state.isWhole);
      query.engine.limitBatches(this.#batches.rows);
      lastMs = nowMs;
      lastLength = query.outputLength;
      return query.isFull || nowMs > endMs;
    };
  }

  /** One turn. Returns whether there is more to do at once. */
  #work(): boolean {
    const { query, references } = this;
    const shouldPause = this.#turn();
    for (;;) {
      const lane = this.#isOrdered ? this.#lanes.nextInOrder() : this.#lanes.nextOfAny();
      const nextMs = typeof lane === 'number' ? lane : must(lane.next, 'the chosen lane has events').arrivalMs;
      const clockMs = references.nextClockMs(nextMs, query.engine);
      if (clockMs === undefined) return false;
      if (!query.advance(clockMs, shouldPause) || clockMs < nextMs) return true;
      if (typeof lane === 'number' || !references.reach(nextMs, query.engine)) return false;
      query.push(this.#gather(lane));
      if (shouldPause()) return true;
    }
  }

  /** Takes the next batch, which is of one stream. */
  #gather(first: Lane): Messages {
    const { stream, arrivalMs } = must(first.next, 'the chosen lane has events');
    const messages = this.query.messagesOf(stream);
    const { rows } = this.#batches;
    // Watermarks are worked out at whole seconds of arrival, so no batch may span one.
    const secondEndMs = this.#hasOwnTimes ? Math.floor(arrivalMs / 1000) * 1000 + 999 : Infinity;
    const untilMs = Math.max(arrivalMs, Math.min(secondEndMs, this.references.knownUntilMs));
    for (
      let lane: Lane | number = first;
      typeof lane !== 'number';
      lane = this.#isOrdered ? this.#lanes.nextInOrder() : lane
    ) {
      const { next } = lane;
      if (next?.stream !== stream || next.arrivalMs > untilMs || !messages.hasRoomFor(rows)) break;
      // The events of one of Kafka's batches arrive together, so no other lane's come between them.
      lane.takeInto(messages, rows, this.#isOrdered ? next.arrivalMs : untilMs, !this.held.commandsFromHistory);
    }
    return messages;
  }

  /** Gives up a place that it no longer needs. */
  #needsPlace(): boolean {
    const stay = this.#stay;
    if (this.#lanes.isFarBehind) return !stay || stay.place.signal.aborted;
    if (stay && stay.offsets !== this.#offsets) {
      stay.place.abort();
      this.#stay = undefined;
    }
    return false;
  }

  async #waitInLine(): Promise<void> {
    const { line } = this.around;
    // It keeps nothing meanwhile but its state, unless a whole stay was too short to fetch from every partition.
    if (!line.hasRoom && this.#stay?.offsets !== this.#offsets) {
      this.#lanes.moveTo(this.#lanes.positions);
      if (this.#hasReadOn || this.query.hasResults) await this.#beginCommit();
      await this.#commit;
    }
    this.#stay = { offsets: this.#offsets, place: await line.enter(this.signal) };
  }

  #waitForNews(ms: number): Promise<void> {
    if (this.query.engine.isHolding || this.#lanes.hasEvents) this.#lanes.confirmSilence();
    return this.held.news.wait(ms > 0 ? ms : Infinity, this.signal);
  }

  get #hasReadOn(): boolean {
    return this.#committed.offsets !== this.#offsets;
  }

  get #offsets(): string {
    return this.#lanes.positions.map(({ offset }) => offset).join();
  }

  /** Returns how long there was still to wait for it. */
  async #commitIfDue(hasMore: boolean): Promise<number> {
    const waitMs = this.#msUntilCommit(hasMore);
    if (this.query.isFull || (waitMs <= 0 && !this.#isCommitting)) await this.#beginCommit();
    return waitMs;
  }

  #msUntilCommit(hasMore: boolean): number {
    const { atMs, watermark } = this.#committed;
    const after = (ms: number) => atMs + ms - performance.now();
    // What has gathered in dense traffic takes several turns, and should still share one checkpoint.
    if (hasMore) return after(Math.max(this.#busyWaitMs, this.#lanes.isDense ? COMMIT_MS.dense : 0));
    if (this.query.hasResults) return 0;
    if (this.#hasReadOn || this.setup.state.changedBytes > 0)
      return after(this.#lanes.isDense ? COMMIT_MS.dense : COMMIT_MS.quiet);
    return watermark === this.query.engine.watermark ? Infinity : after(COMMIT_MS.silent);
  }

  /** Waits for the commit before it, and throws if that one found the lease ended. */
  async #beginCommit(replayedDeadLetterIds: readonly number[] = []): Promise<void> {
    await this.#commit;
    const startMs = performance.now();
    const { checkpoint, failures } = this.query.takeCheckpoint();
    this.#busyWaitMs = this.around.pace.waitAfter(performance.now() - startMs, performance.now());
    const progress = { positions: this.#lanes.positions, gaps: this.#lanes.gaps.splice(0), replayedDeadLetterIds };
    this.#committed = { atMs: performance.now(), offsets: this.#offsets, watermark: this.query.engine.watermark };
    this.#isCommitting = true;
    this.#commit = this.held
      .insist(() => failures.deadLetters(this.around.eventLog))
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
      await this.references.prepareReplay(replay.record.arrivalMs, this.query.engine);
      await this.#paced(() => this.query.replay(replay, !position || this.held.isMuted(position, replay.record)));
    }
    await this.#beginCommit(replays.map(({ deadLetterId }) => deadLetterId));
  }
}
