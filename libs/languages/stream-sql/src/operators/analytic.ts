import { getOrAdd, must } from '#core/base';
import type { Aggregate } from '../aggregates/aggregate.js';
import { rollingOf, type Rolling } from '../aggregates/rolling.js';
import { evaluateAll, withValues, type Evaluate, type Row, type Surroundings } from '../run/row.js';
import type { Stage } from '../run/stage.js';
import type { Entry, Store } from '../state/store.js';
import { Queue } from '../state/queue.js';
import { keyOfAll, type Key } from '../values/compare.js';
import type { Value } from '../values/value.js';
import { ReorderBuffer } from './reorder-buffer.js';

export interface AnalyticCall {
  /** This is where its result goes. */
  readonly slot: number;
  readonly keys: readonly Evaluate[];
  /** This tells which rows become history. */
  readonly when: Evaluate | undefined;
  /** History is bounded by its length in time, and by the number of memories. */
  readonly length: number;
  readonly keeps: number;
  readonly aggregate?: Aggregate;
  isStale(time: number, now: number): boolean;
  evaluate(row: Row, around: Surroundings, history: History, qualifies: boolean): Value;
}

export interface AnalyticSpec {
  readonly kind: 'analytic';
  readonly calls: readonly AnalyticCall[];
}

interface Memory {
  readonly key: Key;
  readonly time: number;
  readonly kept: unknown;
}

/** What one call remembers of one key's recent rows. */
export class History {
  readonly entries = new Queue<Entry<Memory>>();
  readonly #rolling: Rolling | undefined;

  constructor(
    private readonly key: Key,
    private readonly call: AnalyticCall,
    private readonly store: Store<Memory>,
  ) {
    this.#rolling = call.aggregate && rollingOf(call.aggregate);
  }

  add(time: number, kept: unknown): void {
    this.recall(this.store.add({ key: this.key, time, kept }));
    if (this.entries.length > this.call.keeps) this.#forgetOldest();
  }

  recall(entry: Entry<Memory>): void {
    this.entries.push(entry);
    this.#rolling?.enter(entry.item.kept, Math.floor(entry.item.time / this.call.length));
  }

  aggregate(row: Row, around: Surroundings): Value {
    const rolling = must(this.#rolling, 'only a call with an aggregate asks for it');
    return rolling.result(Math.floor(row.time / this.call.length), row, around);
  }

  expire(now: number): void {
    while (this.entries.first && this.call.isStale(this.entries.first.item.time, now)) this.#forgetOldest();
  }

  #forgetOldest(): void {
    const entry = this.entries.shift();
    this.store.remove(entry);
    this.#rolling?.leave(entry.item.kept);
  }
}

class Histories {
  readonly #byKey = new Map<Key, History>();
  readonly #store: Store<Memory>;
  #sweptAt = -Infinity;

  constructor(
    private readonly call: AnalyticCall,
    private readonly stage: Stage,
  ) {
    const [store, entries] = stage.open<Memory>(`call${call.slot}`);
    this.#store = store;
    for (const entry of entries) this.#of(entry.item.key).recall(entry);
  }

  /** Gives the row, with the call's result. */
  extend(row: Row): Row {
    const { call } = this;
    const { run } = this.stage;
    if (row.time - this.#sweptAt > call.length) this.#sweep(row.time);
    const history = this.#of(keyOfAll(evaluateAll(call.keys, row, run), run.locale));
    history.expire(row.time);
    const result = call.evaluate(row, run, history, !call.when || call.when(row, run) === true);
    return { ...row, values: withValues(row.values, call.slot, result) };
  }

  #of(key: Key): History {
    return getOrAdd(this.#byKey, key, () => new History(key, this.call, this.#store));
  }

  /** Forgets the keys that have fallen silent. */
  #sweep(now: number): void {
    this.#sweptAt = now;
    for (const [key, history] of this.#byKey) {
      history.expire(now);
      if (history.entries.length === 0) this.#byKey.delete(key);
    }
  }
}

/** Adds to each row what it takes from the rows before it. */
export class Analytic extends ReorderBuffer {
  readonly #calls: readonly Histories[];

  constructor({ calls }: AnalyticSpec, stage: Stage) {
    super(stage);
    this.#calls = calls.map((call) => new Histories(call, stage));
  }

  fire(time: number): void {
    this.release(time, (first) => this.stage.send(this.#calls.reduce((row, call) => call.extend(row), first)));
  }
}
