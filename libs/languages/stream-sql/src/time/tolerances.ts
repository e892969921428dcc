import { RecentKeys } from '../operators/recent-keys.js';
import type { Column } from '../rows/column.js';
import { HEAD } from '../rows/heads.js';
import type { Rows } from '../rows/rows.js';
import { writeKey } from '../rows/stored-cells.js';
import type { Stage } from '../run/stage.js';
import type { Table } from '../state/table.js';
import { DAY, SECOND } from '../values/units.js';
import { EARLY_LIMIT, OUTAGE, outOfOrderOf, type Timekeeper, type TimePolicy } from './policy.js';

const LATEST = 0;
const HEARD_AT = 1;

/** These are the policies `adjust` and `drop`, as Stream Analytics has them. */
export class Tolerances implements Timekeeper {
  /** It has an item for each partition, or for each key of one under OVER. */
  readonly #table: Table;
  readonly #recent: RecentKeys;
  readonly #outOfOrder: number;
  readonly #lateArrival: number;

  constructor(
    private readonly stage: Stage,
    private readonly policy: TimePolicy,
    /** This is how many items there are in all. Under OVER a new one can always appear. */
    private readonly itemCount: number,
  ) {
    const { lateArrivalSeconds = 5 } = policy;
    this.#table = stage.run.state.table(stage.nameOf('timelines'), 2);
    this.#recent = new RecentKeys(this.#table);
    this.#outOfOrder = outOfOrderOf(policy);
    this.#lateArrival = lateArrivalSeconds < 0 ? Infinity : Math.round(lateArrivalSeconds * SECOND);
  }

  admit(rows: Rows, row: number, time: number, over: readonly Column[], horizon: number): number | undefined {
    // With no arrival, as in a file, the two rules that need one never apply.
    const arrival = rows.head(row, HEAD.arrivalMs) * 1000;
    if (time - arrival > EARLY_LIMIT) return undefined;
    const id = this.find(rows.head(row, HEAD.partition), over, row);
    const latest = id ? this.#table.get(id, LATEST) : -Infinity;
    const ordered = Math.max(latest - this.#outOfOrder, horizon + 1);
    const floor = arrival - this.#lateArrival > ordered ? Math.round(arrival - this.#lateArrival) : ordered;
    if (time < floor && this.policy.name === 'drop') return undefined;
    this.note(id, Math.max(latest, time, floor), arrival);
    return Math.max(time, floor);
  }

  find(partition: number, over: readonly Column[], row: number): number {
    const recent = this.#recent.find(over, row, partition);
    if (recent !== 0) return recent;
    const key = this.#table.newKey().number(partition);
    for (const column of over) writeKey(column, row, this.stage.run.locale, key);
    return this.#recent.note(this.#table.find());
  }

  /** `found` is what `find` has just given. */
  note(found: number, latest: number, heardAt: number): void {
    const table = this.#table;
    const id = found || table.insert();
    table.set(id, LATEST, latest);
    table.set(id, HEARD_AT, heardAt);
  }

  watermarkAt(now: number): number {
    const table = this.#table;
    const idle = now - this.#lateArrival;
    const hasNoLimit = idle === -Infinity;
    let slowest = hasNoLimit || table.size === this.itemCount ? Infinity : idle;
    for (const id of table.ids()) {
      const latest = table.get(id, LATEST);
      const silence = now - table.get(id, HEARD_AT);
      // With no limit on lateness, one silent partition would hold back all results for ever.
      const reached = hasNoLimit && silence >= OUTAGE ? Math.max(latest, now - OUTAGE) : latest;
      slowest = Math.min(slowest, Math.max(reached - this.#outOfOrder, idle));
      if (hasNoLimit ? silence >= DAY : latest < idle) table.remove(id);
    }
    return slowest < Infinity ? slowest : now - OUTAGE - this.#outOfOrder;
  }
}
