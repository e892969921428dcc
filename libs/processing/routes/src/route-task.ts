import { errorText, itemAt, Wakeup } from '#core/base';
import { RecordView, type Gap, type LogPosition, type NewRecord, type Origin, type RecordReader } from '#core/events';
import type { Settings } from '#platform/settings';
import { crossGap, describeGap, EffectList, type Checkpoint, type HeldTask, type Position } from '#streams/leases';
import type { CommitPace } from './commit-pace.js';
import { conditionOf, type Condition } from './condition.js';
import { Message, type Getter } from '#streams/conditions';
import { COUNTS_KEY, countsOf, storedCounts, type Counts, type RouteSpec } from './route.js';

export interface RouteServices {
  readonly source: { reader(from: readonly LogPosition[]): RecordReader };
  readonly twinsOf: (records: readonly NewRecord[]) => Promise<Message['twins']>;
  readonly limits: Pick<Settings, 'maxJsonDepth' | 'maxQueryBytes' | 'maxQueryDepth'>;
}

/** This is how long a checkpoint may keep the other tasks of its read waiting. */
const PATIENCE_MS = 1000;

/** This is what has happened since the last checkpoint. */
class Pending {
  readonly effects = new EffectList();
  readonly deadLetters: Checkpoint['deadLetters'][number][] = [];
  readonly replayedDeadLetterIds: number[] = [];
  readonly gaps: Gap[] = [];
  bytes = 0;
  /** Users wait for more than a new position. */
  isAwaited = false;
}

/** This is one route in one partition. A read shows it records, while it writes its own checkpoints. */
export class RouteTask {
  static async load(held: HeldTask, services: RouteServices, pace: CommitPace): Promise<RouteTask> {
    const { group, state, positions } = await held.load();
    const { condition, target } = group.spec as RouteSpec;
    const route = { condition: conditionOf(condition, services.limits), target };
    return new RouteTask(held, services, pace, route, itemAt(positions, 0), countsOf(state.get(COUNTS_KEY)));
  }

  /** This is the next one to take. */
  offset: number;
  /** Since it was last at the end of the log, its checkpoints have not kept up with a read. */
  isSlow = false;
  readonly readsTwin: boolean;
  #evaluate: Getter = () => undefined;
  #origins: Map<string, number>;
  #matched: number;
  #unmatched: number;
  #pending = new Pending();
  #isBehind = false;
  #committingSinceMs: number | undefined;
  #committedAtMs = -Infinity;
  #wakesAtMs = Infinity;
  #failure: { readonly error: unknown } | undefined;
  #readProblem: string | null = null;
  readonly #room = new Wakeup();

  private constructor(
    private readonly held: HeldTask,
    private readonly services: RouteServices,
    private readonly pace: CommitPace,
    private readonly route: { readonly condition: Condition; readonly target: string },
    private start: Position,
    counts: Counts,
  ) {
    this.offset = start.offset;
    this.readsTwin = route.condition.readsTwin;
    this.#origins = new Map(Object.entries(start.origins));
    this.#matched = counts.matched;
    this.#unmatched = counts.unmatched;
  }

  get position(): Position {
    return { ...this.start, offset: this.offset, origins: Object.fromEntries(this.#origins) };
  }

  get isFull(): boolean {
    return this.#pending.bytes >= this.pace.fullBytes;
  }

  get isCommitting(): boolean {
    return this.#committingSinceMs !== undefined;
  }

  lookAt(message: Message): void {
    this.#evaluate = this.route.condition.on(message);
  }

  /** The record is the one that its message shows. Returns true if that has made the task full. */
  take(record: RecordView, stamp: Origin | undefined): boolean {
    if (record.offset < this.offset) return false;
    this.offset = record.offset + 1;
    if (stamp) {
      if (stamp.sequence <= (this.#origins.get(stamp.origin) ?? -1)) return false;
      this.#origins.set(stamp.origin, stamp.sequence);
    }
    return this.#judge(record, this.#evaluate) && this.isFull;
  }

  /** It has been shown all records before the offset. */
  reach(offset: number, isBehind: boolean): void {
    this.offset = Math.max(this.offset, offset);
    this.#isBehind = isBehind;
    if (isBehind || this.#pending.bytes > 0) this.#pending.isAwaited = true;
    this.#wakeIfDue();
  }

  /** The gap is its read's, which may be behind the task. */
  cross(ofRead: Gap): void {
    const gap = { ...ofRead, offset: this.offset };
    if (gap.offset >= gap.resumedAt && gap.offset <= gap.logEnd) return;
    this.start = crossGap(this.position, gap);
    this.offset = this.start.offset;
    this.#origins = new Map(Object.entries(this.start.origins));
    this.#pending.gaps.push(gap);
    this.#pending.isAwaited = true;
    this.#wakeIfDue();
  }

  async getsRoomSoon(): Promise<boolean> {
    const untilMs = (this.#committingSinceMs ?? performance.now()) + PATIENCE_MS;
    while (this.isFull && !this.held.stopping && performance.now() < untilMs)
      await this.#room.wait(untilMs - performance.now(), this.held.signal);
    return !this.isFull;
  }

  /** Tells users why its read is waiting. */
  async report(problem: string | null): Promise<void> {
    if (problem !== null || this.#readProblem !== null) await this.held.report((this.#readProblem = problem));
  }

  /** Ends the task, which then begins again from its checkpoint. */
  fail(error: unknown): void {
    this.#failure = { error };
    this.held.news.notify();
  }

  /** Writes checkpoints until the task is to stop. `onRoom` is called whenever it can take records. */
  async run(onRoom: () => void): Promise<void> {
    const { held } = this;
    onRoom();
    while (!held.stopping) {
      if (this.#failure) throw this.#failure.error;
      if (held.isReplayWanted) await this.#replay();
      this.#wakesAtMs = this.#dueMs();
      const waitMs = this.#wakesAtMs - performance.now();
      if (waitMs <= 0) await this.#commit(onRoom);
      else await held.news.wait(waitMs, held.signal);
    }
  }

  /** Returns whether it has kept anything of the record. */
  #judge(record: RecordView, evaluate: Getter): boolean {
    try {
      if (evaluate() === true) this.#copy(record);
      else {
        this.#unmatched++;
        return false;
      }
    } catch (error) {
      this.#pending.deadLetters.push({ record: RecordView.of(record), reason: errorText(error) });
    }
    this.#pending.bytes += record.end - record.keyEnd;
    return true;
  }

  #copy(record: RecordView): void {
    this.#pending.effects.eventsTo(this.route.target).addCopy(record, this.held.isMuted(this.start, record));
    this.#matched++;
  }

  async #replay(): Promise<void> {
    const replays = await this.held.takeReplays();
    const records = replays.map(({ record }) => RecordView.of(record));
    const message = new Message(this.services.limits.maxJsonDepth);
    const evaluate = this.route.condition.on(message);
    if (this.readsTwin) message.twins = await this.held.insist(() => this.services.twinsOf(records));
    for (const record of records) {
      message.show(record);
      this.#judge(record, evaluate);
    }
    this.#pending.replayedDeadLetterIds.push(...replays.map(({ deadLetterId }) => deadLetterId));
  }

  #dueMs(): number {
    const { isAwaited, replayedDeadLetterIds, gaps } = this.#pending;
    if (this.isFull || replayedDeadLetterIds.length + gaps.length > 0) return -Infinity;
    if (this.offset === itemAt(this.held.positions, 0).offset) return Infinity;
    return this.#committedAtMs + this.pace.gapMs(this, { isAwaited, isBehind: this.#isBehind });
  }

  #wakeIfDue(): void {
    if (!this.isCommitting && this.#dueMs() < this.#wakesAtMs) this.held.news.notify();
  }

  async #commit(onRoom: () => void): Promise<void> {
    const { effects, deadLetters, replayedDeadLetterIds, gaps } = this.#pending;
    const state = [[COUNTS_KEY, storedCounts({ matched: this.#matched, unmatched: this.#unmatched })] as const];
    const changes = { ...effects, positions: [this.position], state, deadLetters, replayedDeadLetterIds, gaps };
    this.#pending = new Pending();
    this.#committingSinceMs = performance.now();
    this.pace.noteCommit(this);
    this.#room.notify();
    onRoom();
    await this.held.commit(changes);
    for (const gap of gaps) this.held.warn(describeGap(gap));
    this.#committingSinceMs = undefined;
    this.#committedAtMs = performance.now();
  }
}
