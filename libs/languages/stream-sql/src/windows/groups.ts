import { Rolling } from '../aggregates/rolling.js';
import { Keyed, TIMELINE } from '../operators/keyed.js';
import { newColumn, type Column } from '../rows/column.js';
import { CAUSE_SIZE } from '../rows/heads.js';
import { readCell } from '../rows/stored-cells.js';
import { Writer } from '../rows/writer.js';
import type { Stage } from '../run/stage.js';
import { readCause, takeCause } from './causes.js';
import type { GroupRows } from './group-rows.js';
import type { Parts } from './parts.js';
import { AGGREGATES, type WindowSpec } from './window.js';

const passing = new Writer();
const cause = new Float64Array(CAUSE_SIZE);

/** These are the groups of a window in which each has several parts. Their first two own fields are the window's to use. */
export class Groups {
  readonly keyed: Keyed;
  readonly rolling: Rolling;
  /** These have the keys of the last part that entered, in their first row. */
  readonly keys: readonly Column[];
  /** This tells whether that part began its group. */
  isNew = false;

  constructor(
    { aggregates }: WindowSpec,
    private readonly parts: Parts,
    stage: Stage,
    private readonly leavesSingly: boolean,
  ) {
    this.keyed = new Keyed(stage, 'groups', AGGREGATES + Rolling.widthFor(aggregates));
    this.rolling = new Rolling(this.keyed, AGGREGATES, 'groups', aggregates, leavesSingly);
    this.keys = parts.keys.map(() => newColumn(1));
  }

  /** Moves a part into its group, and gives that. */
  enter(part: number, time: number): number {
    const { keyed, parts } = this;
    const { table } = keyed;
    const kept = parts.table.readKept(part, passing.clear());
    const keysAt = kept.at;
    for (const column of this.keys) readCell(kept, column, 0);
    const timeline = parts.table.idAt(part, TIMELINE);
    let id = keyed.recent.find(this.keys, 0, timeline);
    this.isNew = false;
    if (id === 0) {
      const key = keyed.newKey(timeline, this.keys);
      const known = table.find();
      this.isNew = known === 0;
      if (this.isNew) key.copy(kept.bytes, keysAt, kept.at);
      id = keyed.recent.note(known || keyed.insert());
    }
    readCause(parts.table, part, cause, 0);
    // The part that entered last is the last to leave.
    takeCause(table, id, cause, 0, this.isNew || this.leavesSingly);
    this.rolling.enter(id, time, parts.totalsOf(part), kept);
    parts.table.remove(part);
    return id;
  }

  send(id: number, time: number, out: GroupRows): void {
    this.rolling.finish(id, out.results, out.rows, out.add(this.keyed.table, id, time));
  }

  remove(id: number): void {
    while (this.rolling.oldest(id) < Infinity) this.rolling.leave(id);
    this.keyed.table.remove(id);
  }
}
