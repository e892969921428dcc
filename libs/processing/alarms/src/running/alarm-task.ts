import { setImmediate as nextTurn } from 'node:timers/promises';
import { itemAt } from '#core/base';
import { isKeyedByDevice } from '#core/events';
import { readTwinValues, readUptime } from '#devices/registry';
import { partitionForKey } from '#platform/kafka';
import type { Sql } from '#platform/postgres';
import { TaskLanes, type LogEnds } from '#streams/groups';
import type { Assignment, Caused, HeldTask } from '#streams/leases';
import { changeOf, type AlarmChange } from '../rules/changes.js';
import type { AlarmsSpec } from '../rules/rule.js';
import { TwinFacts } from '../rules/twin-facts.js';
import { Watcher, type Slot, type Step, type WatcherOptions } from '../rules/watcher.js';
import { Batch } from './batch.js';
import { reviewCoverage } from './coverage.js';
import { StoredWatches } from './stored-state.js';

const COMMIT_EVERY_MS = 1000;
const FULL_CHANGES = 5000;
const CONFIRM_WAIT_MS = 200;
/** Reviews follow the registry's changes, and take at most this share of the time. */
const REVIEW = { leastGapMs: 500, share: 0.025 };

export interface AlarmServices {
  readonly database: Sql;
  readonly ends: LogEnds;
  readonly limits: WatcherOptions['limits'];
  /** It rises with each change of a device or a twin. */
  readonly registryChanges: () => number;
}

/** Runs the rules of a stream on one task's partitions. Alarms are stored in the checkpoint that has their state. */
export class AlarmTask {
  readonly #watcher: Watcher;
  readonly #facts: TwinFacts;
  readonly #stored: StoredWatches;
  readonly #lanes: TaskLanes;
  readonly #isOfDevices: boolean;
  readonly #hasSilence: boolean;
  readonly #changes: Caused<AlarmChange>[] = [];
  /** Only an alarm's last peak before a checkpoint is stored. */
  readonly #peaks = new Map<Slot, Step>();
  #commitAtMs = 0;
  #reviewed = { registryChanges: -1, nextAtMs: 0 };

  constructor(
    private readonly held: HeldTask,
    { group, state, positions }: Assignment,
    private readonly services: AlarmServices,
  ) {
    const { database, ends, limits } = services;
    const { rules } = group.spec as AlarmsSpec;
    this.#isOfDevices = isKeyedByDevice(itemAt(positions, 0).stream);
    this.#facts = new TwinFacts((terms, ids) => readTwinValues(database, terms, ids));
    this.#watcher = new Watcher({
      rules,
      limits,
      facts: this.#facts,
      isOfDevices: this.#isOfDevices,
      onStep: this.#note,
    });
    this.#hasSilence = this.#watcher.rules.some(({ timing }) => timing.isSilence);
    this.#stored = new StoredWatches(this.#watcher, state);
    this.#lanes = new TaskLanes(held, ends, positions, held.signal);
  }

  async run(): Promise<void> {
    const { held } = this;
    while (!held.stopping) {
      await held.insist(() => this.services.ends.readClock());
      if (this.#msUntilReview() <= 0) await this.#review();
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

  /** Returns whether there is more to do at once. */
  async #work(): Promise<boolean> {
    const { database, ends } = this.services;
    const watcher = this.#watcher;
    const batch = new Batch(() => this.#lanes.nextInOrder(), this.held.positions.length === 1);
    await this.held.insist(async () => {
      await watcher.prepare(batch.records, ends.nowMs);
      const untilMs = Math.max(batch.untilMs, batch.records.at(-1)?.arrivalMs ?? -Infinity);
      // A device that is first heard in this batch may also fall silent in it.
      const mayEndSilence = watcher.nextDueMs <= untilMs || batch.records.length > 1;
      if (this.#hasSilence && mayEndSilence) watcher.uptime = await readUptime(database);
    });
    batch.runOn(watcher);
    return batch.isFull;
  }

  #msUntilReview(): number {
    const { registryChanges, nextAtMs } = this.#reviewed;
    return registryChanges === this.services.registryChanges() ? Infinity : nextAtMs - performance.now();
  }

  async #review(): Promise<void> {
    const { database: sql, ends } = this.services;
    const startMs = performance.now();
    const registryChanges = this.services.registryChanges();
    const partitions = itemAt(this.#watcher.rules, 0).from.length;
    const { partition } = itemAt(this.held.positions, 0);
    const isOfDevices = this.#isOfDevices;
    const isOwn = (id: string) => !isOfDevices || partitionForKey(Buffer.from(id), partitions) === partition;
    await this.held.insist(() =>
      reviewCoverage(this.#watcher, { sql, facts: this.#facts, nowMs: Math.floor(ends.nowMs), isOfDevices, isOwn }),
    );
    const gapMs = Math.max(REVIEW.leastGapMs, (performance.now() - startMs) / REVIEW.share);
    this.#reviewed = { registryChanges, nextAtMs: startMs + gapMs };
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
    const timerMs = this.#watcher.nextDueMs - this.services.ends.nowMs;
    if (timerMs <= 0 || this.#lanes.hasEvents) this.#lanes.confirmSilence();
    const waits = [timerMs > 0 ? timerMs : CONFIRM_WAIT_MS, this.#msUntilCommit(false), this.#msUntilReview()];
    // The clock is read anew after a long wait, which also keeps a far timer within what `setTimeout` takes.
    return this.held.news.wait(Math.max(1, Math.min(60_000, ...waits)), this.held.signal);
  }
}
