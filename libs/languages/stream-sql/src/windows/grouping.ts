import { groupBy, itemAt, must } from '#core/base';
import { resultOf, type Aggregate } from '../aggregates/aggregate.js';
import { evaluateAll, laterCause, summaryOf, type Cause, type Evaluate, type Row } from '../run/row.js';
import type { Digester, Holder, Stage } from '../run/stage.js';
import type { Entry } from '../state/store.js';
import type { Grid } from '../time/grid.js';
import { keyOfAll, type Key } from '../values/compare.js';
import type { Value } from '../values/value.js';
import { Panes } from './panes.js';
import { PART_PACKING, type PackedPart, type Part } from './part.js';
import { Parts, type WaitingParts } from './parts.js';
import { Runs } from './runs.js';
import { Tally, type Folds } from './tally.js';

/** Lengths are in microseconds. A snapshot is a tumbling window of one. */
export type Window =
  | { readonly kind: 'tumbling'; readonly ends: Grid }
  | { readonly kind: 'hopping'; readonly size: number; readonly ends: Grid; readonly panes: Grid }
  | { readonly kind: 'sliding'; readonly size: number }
  | {
      readonly kind: 'session';
      readonly timeout: number;
      readonly longest: number;
      readonly checks: Grid;
      readonly over: readonly Evaluate[];
    };

export interface WindowSpec {
  readonly kind: 'window';
  readonly window: Window;
  readonly windowId: string | null;
  readonly keys: readonly Evaluate[];
  readonly aggregates: readonly Aggregate[];
}

/** These are the slots of a group's row. */
export const GROUP_SLOTS = { keys: 0, results: 1, windowId: 2 };

/** In all windows, rows fold into parts that wait for their time, and parts become a row for each group. */
export class Grouping implements Digester<PackedPart>, Folds {
  readonly parts: Parts;
  readonly waiting: WaitingParts;
  /** After a restore, these are the parts whose time had come, oldest first. */
  readonly restored: Entry<Part>[] = [];
  /** Only the first phase has one. Its rows come before any that is added after them. */
  readonly tally: Tally | undefined;
  readonly #keys: readonly Evaluate[];
  /** On this grid, rows that are always in the same windows have one due time. */
  readonly #panes: Grid | undefined;

  constructor(
    private readonly spec: WindowSpec,
    private readonly stage: Stage,
  ) {
    const { window, keys, aggregates } = spec;
    const [store, entries] = stage.open<Part>('parts', PART_PACKING);
    this.#keys = window.kind === 'session' ? [...keys, ...window.over] : keys;
    this.parts = new Parts(store, aggregates, stage.run.locale);
    this.waiting = window.kind === 'session' ? new Runs(this.parts, window) : new Panes(this.parts);
    this.#panes = window.kind === 'tumbling' ? window.ends : window.kind === 'hopping' ? window.panes : undefined;
    if (stage.run.isFirstPhase) this.tally = Tally.of(this.#keys, aggregates, this);
    for (const entry of entries.sort((a, b) => a.item.time - b.item.time)) {
      if (entry.item.time <= stage.firedAt) this.restored.push(entry);
      else this.waiting.hold(entry);
    }
  }

  keyOf(keys: readonly Value[]): Key {
    return keyOfAll(keys, this.stage.run.locale);
  }

  dueOf(time: number): number {
    return this.#panes ? this.#panes.ceil(time) : time;
  }

  spanOf(due: number): number {
    return this.waiting.spanOf(due);
  }

  add(row: Row): void {
    this.#emptyTally();
    const time = this.dueOf(row.time);
    const { run } = this.stage;
    const { aggregates } = this.spec;
    const partials = new Array<unknown>(aggregates.length);
    for (let index = 0; index < partials.length; index++)
      partials[index] = must(aggregates[index], 'each partial has an aggregate').partialOf(row, run);
    const keys = evaluateAll(this.#keys, row, run);
    // This comes last, so that a bad value is named alike in either phase.
    this.stage.assertInTime(row, this.#firstResultOf(time));
    this.waiting.include({ time, last: time, keys, partials, cause: row.cause });
  }

  get digestSize(): number {
    return this.parts.store.size + (this.tally?.size ?? 0);
  }

  takeDigest(): PackedPart[] {
    // No two parts of a tally are in one pane, but a session's may still join.
    if (this.tally && this.#panes && this.parts.store.size === 0)
      return this.tally
        .takeParts()
        .sort((a, b) => a.time - b.time)
        .map((part) => PART_PACKING.pack(part));
    this.#emptyTally();
    const digest: PackedPart[] = [];
    for (let entries; (entries = this.waiting.take(Infinity));) {
      for (const entry of entries) {
        this.parts.store.remove(entry);
        digest.push(PART_PACKING.pack(entry.item));
      }
    }
    return digest;
  }

  isLate(digest: readonly PackedPart[]): boolean {
    return digest.some(([time]) => this.#firstResultOf(time) <= this.stage.horizon);
  }

  merge(digest: readonly PackedPart[]): void {
    for (const packed of digest) this.waiting.include(PART_PACKING.unpack(packed));
  }

  /** Sends a row for each group among the parts, and forgets them. */
  close(entries: readonly Entry<Part>[], time: number): void {
    const { parts } = this;
    for (const entry of entries) parts.store.remove(entry);
    const items = entries.map(({ item }) => item);
    const groups =
      parts.folds === 'all' ? items.map((part) => [part]) : groupBy(items, (part) => parts.groupKey(part)).values();
    for (const group of groups) {
      const partialsAt = (index: number) => group.map(({ partials }) => partials[index]);
      this.send(itemAt(group, 0).keys, group.map(({ cause }) => cause).reduce(laterCause), time, (row) =>
        this.spec.aggregates.map((aggregate, index) => resultOf(aggregate, partialsAt(index), row, this.stage.run)),
      );
    }
  }

  send(keys: readonly Value[], cause: Cause, time: number, resultsOf: (group: Row) => Value[]): void {
    const group = { values: [keys], time, cause: summaryOf(cause) };
    const results = this.stage.attempt(group, () => resultsOf(group));
    if (results) this.stage.send({ values: [keys, results, this.spec.windowId], time, cause: group.cause });
  }

  #emptyTally(): void {
    if (this.tally) for (const part of this.tally.takeParts()) this.waiting.include(part);
  }

  /** Gives the end of the first window that holds a part which is due then. */
  #firstResultOf(time: number): number {
    const { window } = this.spec;
    return window.kind === 'hopping' ? window.ends.ceil(time) : time;
  }
}

/** Each kind of window decides only when its parts are due, and which of them make a result. */
export abstract class GroupedWindow implements Holder {
  abstract readonly due: number;

  constructor(protected readonly grouping: Grouping) {}

  get digester(): Grouping {
    return this.grouping;
  }

  accept(row: Row): void {
    this.grouping.add(row);
  }

  abstract fire(due: number): void;
}
