import type { Column } from '../rows/column.js';
import { ORDER, TIMELINE, type Keyed } from './keyed.js';

const ROWS_A_VISIT = 8;

/** Goes round a table a little at a time, so that keys which have fallen silent can be forgotten. */
export class Sweeper {
  #id = 0;
  /** This is the table's size after the last sweep. */
  #size: number;

  /** `visit` is told the time of the last row that the item's timeline has had. */
  constructor(
    private readonly keyed: Keyed,
    private readonly visit: (id: number, now: number) => void,
  ) {
    this.#size = keyed.table.size;
  }

  /** Finds a row's item, or else leaves its key written. One that a timeline which is gone has left is forgotten here. */
  find(timeline: number, keys: readonly Column[], row: number): number {
    const { keyed } = this;
    const { table, recent, stage } = keyed;
    let id = recent.find(keys, row, timeline);
    if (id === 0) {
      keyed.newKey(timeline, keys, row);
      id = recent.note(table.find());
    }
    if (id === 0 || !stage.run.timelines.areOwn || table.get(id, ORDER) > stage.firstOrderOf(timeline)) return id;
    this.visit(id, Infinity);
    keyed.newKey(timeline, keys, row);
    return table.find();
  }

  /** It visits more items than were added since the last time, and a few for so many rows. */
  sweep(rows: number): void {
    const { table, stage } = this.keyed;
    const visits = 2 * Math.max(0, table.size - this.#size) + Math.ceil(rows / ROWS_A_VISIT);
    for (let left = Math.min(visits, table.limit); left > 0; left--) {
      const id = (this.#id = this.#id + 1 < table.limit ? this.#id + 1 : 1);
      if (!table.has(id)) continue;
      const firedAt = stage.firedAt(table.idAt(id, TIMELINE));
      // A timeline that has never fired has only the number of one that is gone.
      this.visit(id, firedAt === -Infinity ? Infinity : firedAt);
    }
    this.#size = table.size;
  }
}
