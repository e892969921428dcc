import { Kind } from '#core/scanner';
import type { Aggregate } from '../aggregates/aggregate.js';
import type { Column } from '../rows/column.js';
import { evaluateAll, TRUE, where, type Evaluate } from '../rows/evaluate.js';
import type { Rows, Selection } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import type { Stage } from '../run/stage.js';
import type { Value } from '../values/value.js';
import { FIRST_FIELD, Keyed } from './keyed.js';
import { Sweeper } from './sweeper.js';

/** This is what an anomaly function remembers of a row. */
export type Reading = [time: number, value: number, memo: number];

/** This is what a call makes of its history. */
export type Recall =
  | { readonly kind: 'lag' | 'last'; readonly input: Evaluate; readonly offset: number; readonly otherwise: Evaluate }
  | { readonly kind: 'first'; readonly input: Evaluate }
  | { readonly kind: 'aggregate'; readonly input: Evaluate; readonly aggregate: Aggregate }
  | {
      readonly kind: 'anomaly';
      readonly input: Evaluate;
      readonly historySize: number;
      judge(earlier: readonly Reading[], value: number): { verdict: Value; memo: number };
    };

export interface AnalyticCall {
  /** This is where its result goes. */
  readonly slot: number;
  readonly keys: readonly Evaluate[];
  /** This tells which rows become history. */
  readonly when: Evaluate | undefined;
  /** This is how long history lasts. */
  readonly length: number;
  readonly recall: Recall;
  isStale(time: number, now: number): boolean;
}

/** A key has the time of its last row, and then the fields of its kind of history. */
const SEEN_AT = FIRST_FIELD;
export const HISTORY_FIELD = 4;

/** This is what one call remembers of each key's recent rows. */
export abstract class Histories {
  readonly keyed: Keyed;
  readonly #sweeper: Sweeper;

  constructor(
    readonly call: AnalyticCall,
    protected readonly stage: Stage,
    width: number,
  ) {
    this.keyed = new Keyed(stage, `call${call.slot}`, HISTORY_FIELD + width);
    this.#sweeper = new Sweeper(this.keyed, (id, now) => {
      if (!call.isStale(this.keyed.table.get(id, SEEN_AT), now)) return;
      this.expire(id, Infinity);
      this.keyed.table.remove(id);
    });
  }

  /** Gives the call's result for each row. */
  extend(rows: Rows, selection: Selection): Column {
    const { call, stage } = this;
    const keys = evaluateAll(call.keys, rows, selection);
    const verdicts = call.when?.(rows, selection);
    const input = call.recall.input(rows, verdicts ? where(verdicts, selection, TRUE) : selection);
    const out = scratch.column(rows.size);
    const left = rows.unfailed(selection);
    for (const row of left) {
      const id = this.open(stage.run.timelines.of(rows, row), keys, row, rows.timeAt(row));
      this.step(id, rows, row, !verdicts || verdicts.kinds[row] === Kind.true ? input : undefined, out);
    }
    this.#sweeper.sweep(left.length);
    return this.complete(out, rows, left);
  }

  /** Gives a key's history as it is at that time. */
  open(timeline: number, keys: readonly Column[], row: number, time: number): number {
    const { keyed } = this;
    const id = this.#sweeper.find(timeline, keys, row) || keyed.insert();
    keyed.table.set(id, SEEN_AT, time);
    this.expire(id, time);
    return id;
  }

  /** Adds a row as format 2 remembered it. */
  abstract adopt(id: number, time: number, kept: unknown): void;

  protected abstract expire(id: number, now: number): void;

  /** Sets the row's result. A row that does not become history has no `input`. */
  protected abstract step(id: number, rows: Rows, row: number, input: Column | undefined, out: Column): void;

  protected complete(results: Column, _rows: Rows, _selection: Selection): Column {
    return results;
  }
}
