import { FIRST_FIELD, Keyed, TIMELINE, type Timers } from '../operators/keyed.js';
import type { Stage } from '../run/stage.js';
import { GroupRows } from './group-rows.js';
import { Groups } from './groups.js';
import { GroupedWindow, LAST } from './parts.js';
import type { Window, WindowSpec } from './window.js';

/** A session has its end, the time by which it ends however the rows go on, and its first and last group. */
const END = FIRST_FIELD;
const CUT_AT = FIRST_FIELD + 1;
const FIRST_GROUP = FIRST_FIELD + 2;
const LAST_GROUP = FIRST_FIELD + 3;
/** A group has the next of its session. */
const NEXT_GROUP = FIRST_FIELD;

export class SessionWindow extends GroupedWindow {
  readonly #groups: Groups;
  readonly #sessions: Keyed;
  readonly #ends: Timers;

  constructor(
    spec: WindowSpec,
    private readonly window: Window & { kind: 'session' },
    stage: Stage,
  ) {
    super(spec, stage);
    this.#groups = new Groups(spec, this.parts, stage, false);
    this.#sessions = new Keyed(stage, 'sessions', LAST_GROUP + 1);
    this.#ends = this.#sessions.timers(END);
  }

  get due(): number {
    return Math.min(this.parts.due, this.#ends.due);
  }

  fire(until: number): void {
    const out = new GroupRows(this.spec, this.stage);
    for (
      let steps = 4 * this.stage.run.batchRows, time;
      steps > 0 && !out.isFull && (time = this.due) < until;
      steps--
    ) {
      if (this.parts.due === time) this.#enter(this.parts.take(time), time);
      else this.#sendFirstGroup(this.#ends.take(), time, out);
    }
    out.send();
  }

  #enter(part: number, time: number): void {
    const { window, parts } = this;
    const groups = this.#groups;
    const { table } = this.#sessions;
    const last = parts.table.get(part, LAST);
    const timeline = parts.table.idAt(part, TIMELINE);
    const group = groups.enter(part, time);
    this.#sessions.newKey(timeline, groups.keys.slice(this.spec.keys.length));
    const known = table.find();
    const id = known || this.#sessions.insert();
    if (!known) table.set(id, CUT_AT, window.checks.ceil(time + window.longest));
    const end = Math.min(table.get(id, CUT_AT), last + window.timeout);
    if (!known || end > this.#ends.timeOf(id)) this.#ends.set(id, end);
    if (!groups.isNew) return;
    if (known) groups.keyed.table.set(table.idAt(id, LAST_GROUP), NEXT_GROUP, group);
    else table.set(id, FIRST_GROUP, group);
    table.set(id, LAST_GROUP, group);
  }

  #sendFirstGroup(id: number, end: number, out: GroupRows): void {
    const groups = this.#groups;
    const { table } = this.#sessions;
    const group = table.idAt(id, FIRST_GROUP);
    const next = groups.keyed.table.idAt(group, NEXT_GROUP);
    this.stage.noteFiring(table.idAt(id, TIMELINE), end);
    groups.send(group, end, out);
    groups.remove(group);
    if (next === 0) return table.remove(id);
    table.set(id, FIRST_GROUP, next);
    this.#ends.set(id, end);
  }
}
