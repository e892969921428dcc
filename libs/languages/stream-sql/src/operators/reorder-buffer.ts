import type { Row } from '../run/row.js';
import type { Holder, Side, Stage } from '../run/stage.js';
import { Agenda } from '../state/agenda.js';
import type { Entry, Store } from '../state/store.js';
import { forEachRow, frameOf, appendRow, ROW_BATCH_PACKING, type Frame, type RowBatch } from '../state/row-batch.js';

/** Gives an operator its rows in the order of their times, and those of one time in the order of their coming. */
export abstract class ReorderBuffer implements Holder {
  readonly #agenda = new Agenda<Entry<RowBatch>[]>(() => []);
  readonly #store: Store<RowBatch>;
  readonly #lastFrames: Record<Side, Frame | undefined> = { left: undefined, right: undefined };

  constructor(protected readonly stage: Stage) {
    const [store, entries] = stage.open<RowBatch>('lineups', ROW_BATCH_PACKING);
    this.#store = store;
    for (const entry of entries) this.#agenda.at(entry.item.time).push(entry);
  }

  get due(): number {
    return this.#agenda.due;
  }

  accept(row: Row, side: Side): void {
    this.stage.assertInTime(row, row.time);
    const entries = this.#agenda.at(row.time);
    let entry = entries.at(-1);
    while (!entry || !this.#store.grow(entry)) entries.push((entry = this.#store.add({ time: row.time, cells: [] })));
    appendRow(entry.item, row, (this.#lastFrames[side] = frameOf(row, side, this.#lastFrames[side])));
  }

  abstract fire(due: number): void;

  protected release(time: number, take: (row: Row, side: Side) => void): void {
    for (const entry of this.#agenda.take(time) ?? []) {
      this.#store.remove(entry);
      forEachRow(entry.item, (row, side) => this.stage.attempt(row, () => take(row, side)));
    }
  }
}
