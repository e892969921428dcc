import type { Row } from '../run/row.js';
import type { Side, Stage } from '../run/stage.js';
import { Agenda } from '../state/agenda.js';
import type { Entry, Ledger } from '../state/store.js';
import { forEachRow, frameOf, lineUp, LINEUP_PACKING, type Frame, type Lineup } from '../state/row-batch.js';

/** A record, its metadata and its time. */
const RIGHT_SLOTS_OF_FORMAT_1 = 3;

/** Puts rows in the order of their times, and those of one time in the order of their coming. */
export class WaitingRoom {
  readonly #agenda = new Agenda<Entry<Lineup>[]>(() => []);
  readonly #ledger: Ledger<Lineup>;
  readonly #lastFrames: Record<Side, Frame | undefined> = { left: undefined, right: undefined };

  constructor(private readonly stage: Stage) {
    const [ledger, entries] = stage.open<Lineup>('lineups', LINEUP_PACKING);
    this.#ledger = ledger;
    for (const entry of entries) this.#agenda.at(entry.item.time).push(entry);
    this.#migrate();
  }

  get due(): number {
    return this.#agenda.due;
  }

  add(row: Row, side: Side = 'left'): void {
    this.stage.assertInTime(row, row.time);
    this.#lineUp(row, side);
  }

  release(time: number, take: (row: Row, side: Side) => void): void {
    for (const entry of this.#agenda.take(time) ?? []) {
      this.#ledger.remove(entry);
      forEachRow(entry.item, (row, side) => this.stage.attempt(row, () => take(row, side)));
    }
  }

  /** State of format 1 has each row as an item, and a join's right rows in their last slots. */
  #migrate(): void {
    const [ledger, entries] = this.stage.open<Row & { side?: Side }>('waiting');
    for (const entry of entries) {
      const { side = 'left', values, time, cause } = entry.item;
      this.#lineUp({ values: side === 'right' ? values.slice(-RIGHT_SLOTS_OF_FORMAT_1) : values, time, cause }, side);
      ledger.remove(entry);
    }
  }

  #lineUp(row: Row, side: Side): void {
    const entries = this.#agenda.at(row.time);
    let entry = entries.at(-1);
    while (!entry || !this.#ledger.grow(entry)) entries.push((entry = this.#ledger.add({ time: row.time, cells: [] })));
    lineUp(entry.item, row, (this.#lastFrames[side] = frameOf(row, side, this.#lastFrames[side])));
  }
}
