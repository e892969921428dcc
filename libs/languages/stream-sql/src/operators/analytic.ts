import type { Carried } from '../rows/carried.js';
import { recordsIn } from '../rows/records.js';
import type { Rows, Selection } from '../rows/rows.js';
import type { Stage } from '../run/stage.js';
import type { AnalyticCall, Histories } from './histories.js';
import { historiesFor } from './kinds-of-history.js';
import { InOrder } from './reorder-buffer.js';

export interface AnalyticSpec {
  readonly kind: 'analytic';
  readonly calls: readonly AnalyticCall[];
  readonly carried: () => Carried;
}

/** Each row then holds its whole history. */
const ROWS_WITH_LISTS = 8;

/** Adds to each row what it takes from the rows before it. */
export class Analytic extends InOrder {
  readonly histories: readonly Histories[];

  constructor({ calls, carried }: AnalyticSpec, stage: Stage) {
    const hasLists = calls.some(({ recall }) => recall.kind === 'aggregate' && recall.aggregate.kind === 'list');
    super(stage, carried(), hasLists ? ROWS_WITH_LISTS : Infinity);
    this.histories = calls.map((call) => historiesFor(call, stage));
  }

  /** Rows that go by their arrival are in order already, and so need not wait. */
  override accept(rows: Rows, selection: Selection): void {
    const { stage } = this;
    const isInOrder = (row: number, at: number) => at === 0 || rows.timeAt(selection[at - 1]!) <= rows.timeAt(row);
    const mayPass = stage.run.keepsOrder && this.mostRows === Infinity && this.due === Infinity;
    if (!mayPass || !selection.every(isInOrder)) return super.accept(rows, selection);
    const left = stage.inTime(rows, selection);
    if (left.length === 0) return;
    // More rows of the last time may follow.
    stage.noteFiring(0, rows.timeAt(left[left.length - 1]!) - 1);
    this.take(rows, left);
  }

  protected take(given: Rows, selection: Selection): void {
    let rows = given;
    let left = selection;
    for (const histories of this.histories) {
      const results = histories.extend(rows, left);
      left = this.stage.survivors(rows, left);
      rows = rows.withSlot(histories.call.slot, recordsIn(results));
    }
    this.stage.send(rows, left);
  }
}
