import { FIRST_FIELD, TIMELINE, type Timers } from '../operators/keyed.js';
import type { Stage } from '../run/stage.js';
import { GroupRows } from './group-rows.js';
import { Groups } from './groups.js';
import { GroupedWindow } from './parts.js';
import type { Window, WindowSpec } from './window.js';

/** Each part enters its group once and leaves it once, however many windows hold it. */
export class MovingWindow extends GroupedWindow {
  readonly #groups: Groups;
  /** These tell when a group's next row is due, and in a sliding window when its oldest part leaves. */
  readonly #results: Timers;
  readonly #leavings: Timers;

  constructor(
    spec: WindowSpec,
    private readonly window: Exclude<Window, { kind: 'session' }>,
    stage: Stage,
  ) {
    super(spec, stage);
    this.#groups = new Groups(spec, this.parts, stage, window.kind !== 'tumbling');
    this.#results = this.#groups.keyed.timers(FIRST_FIELD);
    this.#leavings = this.#groups.keyed.timers(FIRST_FIELD + 1);
  }

  get due(): number {
    return Math.min(this.parts.due, this.#results.due, this.#leavings.due);
  }

  fire(until: number): void {
    const { parts } = this;
    const out = new GroupRows(this.spec, this.stage);
    for (let steps = 4 * this.stage.run.batchRows; steps > 0 && !out.isFull; steps--) {
      const entering = parts.due;
      const result = this.#results.due;
      const end = Math.min(entering, result, this.#leavings.due);
      if (end >= until) break;
      if (entering === end) {
        const { time } = parts;
        this.#results.set(this.#groups.enter(parts.take(end), time), end);
      } else this.#send((result === end ? this.#results : this.#leavings).take(), end, out);
    }
    out.send();
  }

  #send(id: number, end: number, out: GroupRows): void {
    const { window } = this;
    const groups = this.#groups;
    const { rolling } = groups;
    this.stage.noteFiring(groups.keyed.table.idAt(id, TIMELINE), end);
    if (window.kind === 'tumbling') return (groups.send(id, end, out), groups.remove(id));
    const start = window.kind === 'sliding' ? end - window.size : window.ends.startOf(end, window.size);
    let oldest;
    while ((oldest = rolling.oldest(id)) <= start) rolling.leave(id);
    if (oldest === Infinity) return groups.remove(id);
    groups.send(id, end, out);
    if (window.kind === 'sliding') this.#leavings.set(id, oldest + window.size);
    else this.#results.set(id, window.ends.ceil(end + 1));
  }
}
