import { ORDER, TIMELINE, type Keyed } from './keyed.js';

/** Goes round a table a little at a time, so that keys which have fallen silent can be forgotten. */
export class Sweeper {
  #id = 0;

  /** `visit` is told the time of the last row that the item's timeline has had. */
  constructor(
    private readonly keyed: Keyed,
    private readonly visit: (id: number, now: number) => void,
  ) {}

  /** Finds the key that was written, unless a timeline that is gone has left it. That one is forgotten here. */
  find(): number {
    const { table, stage } = this.keyed;
    const id = table.find();
    if (id === 0 || !stage.run.timelines.areOwn) return id;
    if (table.get(id, ORDER) > stage.firstOrderOf(table.idAt(id, TIMELINE))) return id;
    this.visit(id, Infinity);
    return 0;
  }

  /** It visits more items than so many rows can have added. */
  sweep(rows: number): void {
    const { table, stage } = this.keyed;
    for (let left = Math.min(2 * rows, table.limit); left > 0; left--) {
      const id = (this.#id = this.#id + 1 < table.limit ? this.#id + 1 : 1);
      if (!table.has(id)) continue;
      const firedAt = stage.firedAt(table.idAt(id, TIMELINE));
      // A timeline that has never fired has only the number of one that is gone.
      this.visit(id, firedAt === -Infinity ? Infinity : firedAt);
    }
  }
}
