import { must, pause } from '#core/base';
import { hasTwoPhases, holdsRows, whyOneTask } from '#languages/stream-sql';
import type { EventLog } from '#platform/kafka';
import { isMuted, type CatchUpLine, type HeldTask } from '#streams/leases';
import { policyOf } from '../job.js';
import { positionsAfter, termsOfPortions, type Section } from '../portions/portion.js';
import type { SharedBacklogs } from '../portions/shared-backlogs.js';
import type { TaskReferences } from '../versions/task-references.js';
import { COMMIT_MS, type CommitPace } from './commit-pace.js';
import type { LogEnds } from './log-ends.js';
import { RunningQuery, type Setup } from './running-query.js';
import { TaskLanes } from './task-lanes.js';
import { EVENTS_A_LOOK, nextTurnAfter, TURN_MS } from './turns.js';

/** A task whose function is stopped again and again gets this share of the process. */
const SHARE_OF_A_RUNAWAY = 0.2;
/** How many portions' worth of events a task reads itself before it tries to share: as a rule, and after many failures. */
const PORTIONS_ALONE = { usual: 0.1, most: 64 };

interface Surroundings {
  readonly eventLog: EventLog;
  readonly ends: LogEnds;
  readonly backlogs: SharedBacklogs;
  readonly pace: CommitPace;
  readonly line: CatchUpLine;
}

/** Reads one task's partitions into its query, and commits while it goes on. */
export class JobTask {
  readonly query: RunningQuery;
  readonly #lanes: TaskLanes;
  readonly #isOrdered: boolean;
  #commit: Promise<void> = Promise.resolve();
  #isCommitting = false;
  #committed: { readonly atMs: number; readonly offsets: string; readonly watermark: number };
  #busyWaitMs = COMMIT_MS.busy;
  #portionsAlone: number;
  #eventsAlone = 0;
  /** Its last place among those that catch up, and where it stood on getting that. */
  #stay: { readonly place: AbortController; readonly offsets: string } | undefined;

  constructor(
    private readonly held: HeldTask,
    private readonly setup: Setup,
    private readonly references: TaskReferences,
    private readonly around: Surroundings,
    private readonly signal: AbortSignal,
  ) {
    const { plan, spec, positions } = setup;
    this.query = new RunningQuery(setup, (cause) => held.isMutedSince(cause));
    this.#lanes = new TaskLanes(held, around.ends, positions, signal);
    this.#isOrdered = plan.nodes.some(holdsRows);
    const canShare = whyOneTask(plan) !== undefined && hasTwoPhases(plan, policyOf(spec).name);
    this.#portionsAlone = canShare ? PORTIONS_ALONE.usual : Infinity;
    this.#committed = { atMs: -Infinity, offsets: this.#offsets, watermark: this.query.engine.watermark };
  }

  /** Ends with no commit in flight. */
  async run(): Promise<void> {
    try {
      while (!this.signal.aborted) {
        if (this.held.isReplayWanted) await this.#replay();
        const hasMore = await this.#paced(() => this.#work());
        const waitMs = await this.#commitIfDue(hasMore || (this.#lanes.isBehind && this.#hasReadOn));
        if (this.#needsPlace()) await this.#waitInLine();
        else if (this.#eventsAlone >= this.#portionsAlone * this.setup.limits.jobPortionEvents) await this.#share();
        else if (!hasMore) await this.#waitForNews(waitMs);
      }
    } finally {
      await this.#commit;
    }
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

  /** Tells when a turn that begins now is over. */
  #turn(): () => boolean {
    const endMs = performance.now() + TURN_MS;
    return () => this.query.isFull || performance.now() > endMs;
  }

  /** One turn. Returns whether there is more to do at once. */
  #work(): boolean {
    const { query, held, references } = this;
    const shouldPause = this.#turn();
    const eventsALook = this.setup.functions ? 1 : EVENTS_A_LOOK;
    let rows = 0;
    const shouldBreakOff = () => (++rows % eventsALook === 0 ? shouldPause() : query.isFull);
    for (;;) {
      const lane = this.#isOrdered ? this.#lanes.nextInOrder() : this.#lanes.nextOfAny();
      const nextMs = typeof lane === 'number' ? lane : must(lane.next, 'the chosen lane has events').arrivalMs;
      const clockMs = references.nextClockMs(nextMs, query.engine);
      if (clockMs === undefined) return false;
      if (!query.engine.advance(clockMs, shouldPause) || clockMs < nextMs) return true;
      if (typeof lane === 'number') return false;
      if (!references.reach(nextMs, query.engine)) return false;
      // The events of one batch arrive together, so no other lane's come between them.
      for (let block = lane.next; block?.arrivalMs === nextMs; block = lane.next) {
        const reached = query.push(block, isMuted(block.isHistory, held), shouldBreakOff);
        this.#eventsAlone += reached - block.start;
        lane.take(reached);
        if (shouldPause()) return true;
      }
    }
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

  /** The second phase, for as long as there is a backlog and its digests fit. */
  async #share(): Promise<void> {
    const { held, query, setup } = this;
    const backlog = {
      groupId: setup.groupId,
      terms: termsOfPortions(setup.spec),
      commandsFromHistory: held.commandsFromHistory,
      positions: this.#lanes.positions,
      clockMs: query.engine.clock / 1000,
      until: this.#stay?.place.signal,
    };
    const merge = (section: Section) => this.#merge(section);
    const wentWell = await this.around.backlogs.share(backlog, merge, this.signal);
    this.#eventsAlone = 0;
    this.#portionsAlone = wentWell
      ? PORTIONS_ALONE.usual
      : Math.min(PORTIONS_ALONE.most, Math.max(1, 2 * this.#portionsAlone));
  }

  async #merge(section: Section): Promise<boolean> {
    const positions = positionsAfter(this.#lanes.positions, section);
    if (!positions || this.held.isReplayWanted || this.signal.aborted) return false;
    const { engine } = this.query;
    for (let isThere = false; !isThere;) {
      const clockMs = this.references.nextClockMs(section.arrivalMs, engine);
      if (clockMs === undefined) await this.held.news.wait(Infinity, this.signal);
      else isThere = (await this.#paced(() => engine.advance(clockMs, this.#turn()))) && clockMs === section.arrivalMs;
      if (this.signal.aborted) return false;
      if (!isThere) await this.#commitIfDue(true);
    }
    if (!this.query.merge(section)) return false;
    this.#lanes.moveTo(positions);
    await this.#commitIfDue(true);
    return true;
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
    if (hasMore) return after(this.#busyWaitMs);
    if (this.query.hasResults) return 0;
    if (this.#hasReadOn || this.query.engine.state.changedPages > 0) return after(COMMIT_MS.quiet);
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
