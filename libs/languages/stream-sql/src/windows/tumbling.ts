import { finishTotals } from '../aggregates/rolling.js';
import { GroupRows } from './group-rows.js';
import { GroupedWindow } from './parts.js';

/** Where all aggregates fold, a tumbling window's part is its group. */
export class TumblingWindow extends GroupedWindow {
  get due(): number {
    return this.parts.due;
  }

  fire(until: number): void {
    const { parts } = this;
    const out = new GroupRows(this.spec, this.stage);
    for (let end; !out.isFull && (end = parts.due) < until;) {
      const id = parts.take(end);
      finishTotals(parts.totalsOf(id), out.results, out.rows, out.add(parts.table, id, end));
      parts.table.remove(id);
    }
    out.send();
  }
}
