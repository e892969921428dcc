import { setImmediate as nextTurn } from 'node:timers/promises';
import { errorText, itemAt } from '#core/base';
import { isKeyedByDevice } from '#core/events';
import { readTwinValues, readUptime } from '#devices/registry';
import { partitionForKey } from '#platform/kafka';
import type { Sql } from '#platform/postgres';
import { TaskLanes, type LogEnds } from '#streams/groups';
import type { Assignment, Caused, HeldTask } from '#streams/leases';
import { changeOf, type AlarmChange } from '../rules/changes.js';
import type { AlarmsSpec } from '../rules/rule.js';
import { TwinFacts } from '../rules/twin-facts.js';
import { Watcher, type WatcherOptions } from '../rules/watcher.js';
import type { Slot, Step } from '../rules/watches.js';
import { Batch } from './batch.js';
import { applyCoverage, readCoverage, type Coverage } from './coverage.js';
import { noteEndedAlarms } from './ended-alarms.js';
import { StoredWatches } from './stored-state.js';

const COMMIT_EVERY_MS = 1000;
const FULL_CHANGES = 5000;
const CONFIRM_WAIT_MS = 200;
/** No silence is shorter, so none can begin and end within a batch that spans less. */
const UPTIME_KEPT_MS = 1000;
/** Reviews follow changes from outside, and take at most this share of the time. */
const REVIEW = { leastGapMs: 500, share: 0.05, afterFailureMs: 2000 };

export interface AlarmServices {
  readonly database: Sql;
  readonly ends: LogEnds;
  readonly limits: WatcherOptions['limits'];
  /** These counts rise with each change of a device or a twin, and with each alarm that is ended by hand. */
  readonly news: Readonly<Record<'registry' | 'endings', number>>;
}

/** Runs the rules of a stream on one task's partitions. Alarms are stored in the checkpoint that has their state. */
export class AlarmTask {
  readonly #watcher: Watcher;
  readonly #facts: TwinFacts;
  readonly #stored: StoredWatches;
  readonly #lanes: TaskLanes;
  readonly #groupId: number;
  readonly #isOwn: (deviceId: string) => boolean;
  readonly #changes: Caused<AlarmChange>[] = [];
  /** Only an alarm's last peak before a checkpoint is stored. */
  readonly #peaks = new Map<Slot, Step>();
  #commitAtMs = 0;
  #uptimeReadMs = -Infinity;
  #endingsSeen = -1;
  #reviewed = { changes: -1, nextAtMs: 0 };
  /** This is what the last review found, until it is applied. */
  #coverage: Coverage[] = [];

  constructor(
    private readonly held: HeldTask,
    { group, state, positions }: Assignment,
    private readonly services: AlarmServices,
    private readonly signal: AbortSignal,
  ) {
    const { database, ends, limits } = services;
    const { rules, partitions } = group.spec as AlarmsSpec;
    const { stream, partition } = itemAt(positions, 0);
    const isOfDevices = isKeyedByDevice(stream);
    this.#groupId = group.id;
    this.#isOwn = (id) => !isOfDevices || partitionForKey(Buffer.from(id), partitions) === partition;
    this.#facts = new TwinFacts((terms, ids) => readTwinValues(database, terms, ids));
    this.#watcher = new Watcher({
      rules,
      limits,
      facts: this.#facts,
      isOfDevices,
      onStep: this.#note,
    });
    this.#stored = new StoredWatches(
      this.#watcher,
      state,
      positions.map(({ liveFrom }) => liveFrom),
    );
    this.#lanes = new TaskLanes(held, ends, positions, signal);
  }

  async run(): Promise<void> {
    while (!this.signal.aborted) {
      await this.held.insist(() => this.services.ends.readClock());
      await this.#noteEndings();
      for (const found of this.#coverage.splice(0))
        applyCoverage(this.#watcher, found, Math.floor(this.services.ends.nowMs));
      if (this.#msUntilReview() <= 0) void this.#review();
      const hasMore = await this.#work();
      if (this.#msUntilCommit(hasMore) <= 0) await this.#commit();
      if (hasMore) await nextTurn();
      else await this.#waitForNews();
    }
  }

  readonly #note = (step: Step): void => {
    if (step.what === 'peaked') return void this.#peaks.set(step.slot, step);
    this.#peaks.delete(step.slot);
    this.#changes.push({ ...changeOf(step), backfill: false });
  };

  /** It comes before the next events, since one that follows an end must not count for the alarm that has ended. */
  async #noteEndings(): Promise<void> {
    const { database, news } = this.services;
    if (this.#endingsSeen === news.endings) return;
    this.#endingsSeen = news.endings;
    await this.held.insist(() => noteEndedAlarms(database, this.#groupId, this.#watcher));
  }

  /** Returns whether there is more to do at once. */
  async #work(): Promise<boolean> {
    const { database, ends } = this.services;
    const watcher = this.#watcher;
    const batch = new Batch(watcher, this.#uptimeReadMs);
    batch.takeFrom(() => this.#lanes.nextInOrder(), this.held.positions.length === 1);
    await this.held.insist(async () => {
      const { nowMs } = ends;
      await watcher.prepare(batch.waiting, nowMs);
      if (!this.#lacksUptime(batch)) return;
      watcher.watches.uptime = await readUptime(database);
      this.#uptimeReadMs = nowMs;
    });
    batch.finish();
    return batch.isFull;
  }

  /** One read serves a whole backlog. Live events need one only if a timer goes off, which may be one that they set. */
  #lacksUptime({ waiting, lastMs, untilMs, isFull }: Batch): boolean {
    const endMs = Math.max(untilMs, lastMs);
    const isLong = isFull || lastMs - (waiting[0]?.arrivalMs ?? Infinity) >= UPTIME_KEPT_MS;
    return endMs > this.#uptimeReadMs && (isLong || this.#watcher.watches.nextDueMs <= endMs);
  }

  #msUntilReview(): number {
    const { changes, nextAtMs } = this.#reviewed;
    return changes === this.services.news.registry ? Infinity : nextAtMs - performance.now();
  }

  /** It runs beside the events, since a large fleet takes a while to read. One that fails is soon repeated. */
  async #review(): Promise<void> {
    const { database: sql, ends, news } = this.services;
    const startMs = performance.now();
    const seen = news.registry;
    this.#reviewed = { changes: -1, nextAtMs: Infinity };
    try {
      this.#coverage = await readCoverage(this.#watcher, {
        sql,
        facts: this.#facts,
        nowMs: ends.nowMs,
        isOwn: this.#isOwn,
      });
      const gapMs = Math.max(REVIEW.leastGapMs, (performance.now() - startMs) / REVIEW.share);
      this.#reviewed = { changes: seen, nextAtMs: startMs + gapMs };
      await this.held.report(null);
    } catch (error) {
      this.#reviewed = { changes: -1, nextAtMs: performance.now() + REVIEW.afterFailureMs };
      await this.held.report(`Cannot read which devices the rules cover: ${errorText(error)}`);
    }
    this.held.news.notify();
  }

  #msUntilCommit(hasMore: boolean): number {
    if (this.#changes.length >= (hasMore ? FULL_CHANGES : 1)) return 0;
    const committed = this.held.positions;
    const hasReadOn = this.#lanes.positions.some(({ offset }, index) => offset !== committed[index]?.offset);
    return hasReadOn || this.#stored.hasChanges ? this.#commitAtMs - performance.now() : Infinity;
  }

  async #commit(): Promise<void> {
    const peaks = [...this.#peaks.values()].map((step) => ({ ...changeOf(step), backfill: false }));
    this.#peaks.clear();
    await this.held.commit({
      effects: [...this.#changes.splice(0), ...peaks],
      state: this.#stored.takeChanges(),
      positions: this.#lanes.positions,
      gaps: this.#lanes.gaps.splice(0),
    });
    this.#commitAtMs = performance.now() + COMMIT_EVERY_MS;
  }

  #waitForNews(): Promise<void> {
    const timerMs = this.#watcher.watches.nextDueMs - this.services.ends.nowMs;
    if (timerMs <= 0 || this.#lanes.hasEvents) this.#lanes.confirmSilence();
    const waits = [timerMs > 0 ? timerMs : CONFIRM_WAIT_MS, this.#msUntilCommit(false), this.#msUntilReview()];
    // The clock is read anew after a long wait, which also keeps a far timer within what `setTimeout` takes.
    return this.held.news.wait(Math.max(1, Math.min(60_000, ...waits)), this.signal);
  }
}
