import { must } from '#core/base';
import type { Carry } from '../aggregates/aggregate.js';
import { carriesOf, Held } from '../aggregates/carried.js';
import { Totals } from '../aggregates/totals.js';
import { FIRST_FIELD, Keyed, type Timers } from '../operators/keyed.js';
import { columnOf, isNull, newColumn, type Column } from '../rows/column.js';
import { FLAG, HEAD, HEAD_SIZE } from '../rows/heads.js';
import { Rows, type Selection } from '../rows/rows.js';
import { readCell, writeCell } from '../rows/stored-cells.js';
import { Writer } from '../rows/writer.js';
import { InputEnd } from '../run/input-end.js';
import type { Holder, Stage } from '../run/stage.js';
import type { Table } from '../state/table.js';
import type { Grid } from '../time/grid.js';
import { readCause, takeCause } from './causes.js';
import type { GroupedWindow } from './parts.js';
import { readingAt, Readings } from './readings.js';
import { AGGREGATES, panesOf } from './window.js';

/** A pane of a group has its end, the cause of its last reading, and then its readings. */
const END = FIRST_FIELD;
/** A group that holds values has its next pane's end and start, its cause, and then each value and its time. */
const START = FIRST_FIELD + 1;
/** Such a query has no timelines for senders, since one with two clocks would then hold two values at once. */
const TIMELINE = 0;

const passing = new Writer();

/**
 * Stands before a window whose aggregates carry values over its edges. As each pane ends, it adds up each group's
 * readings and what held before them, and gives that to the window as one more row. So a silent group has rows too.
 */
export class CarryingWindow implements Holder {
  readonly inputEnd: InputEnd;
  readonly #carries: readonly Carry[];
  readonly #grid: Grid;
  readonly #panes: Keyed;
  readonly #paneEnds: Timers;
  readonly #readings: Readings;
  readonly #groups: Keyed;
  readonly #groupEnds: Timers;
  /** These are of the group in hand. They make the row that the window is given. */
  readonly #held: readonly Held[];
  readonly #totals: Totals;
  readonly #keys: readonly Column[];
  readonly #nulls: readonly Column[];
  readonly #row: Rows;

  constructor(
    private readonly window: GroupedWindow,
    private readonly stage: Stage,
  ) {
    const { spec } = window;
    const { length } = (this.#carries = carriesOf(spec.aggregates));
    this.inputEnd = new InputEnd(stage);
    this.#grid = must(panesOf(spec.window), 'only windows with panes carry values');
    this.#panes = new Keyed(stage, 'panes', AGGREGATES + Readings.OWNER_WIDTH);
    this.#paneEnds = this.#panes.timers(END);
    this.#readings = new Readings(stage.run.state, stage.nameOf('readings'), this.#panes.table, AGGREGATES, length);
    this.#groups = new Keyed(stage, 'held', AGGREGATES + 2 * length);
    this.#groupEnds = this.#groups.timers(END);
    const { folds, partials } = (this.#totals = new Totals(spec.aggregates));
    this.#held = folds.flatMap(({ carry }, at) => (carry ? new Held(carry, partials[at]!) : []));
    this.#keys = spec.keys.map(() => newColumn(1));
    this.#nulls = spec.aggregates.map(() => columnOf(null));
    this.#row = new Rows(stage.run, 1, new Float64Array(HEAD_SIZE), []);
  }

  get due(): number {
    return Math.min(this.#ownDue, this.window.due);
  }

  accept(rows: Rows, selection: Selection): void {
    const { parts } = this.window;
    const values = this.#carries.map(({ input }) => input(rows, selection));
    const columns = parts.evaluate(rows, selection);
    const sound = rows.unfailed(selection);
    const taken = parts.add(rows, selection, columns);
    const horizon = this.stage.horizonOf(TIMELINE);
    this.inputEnd.note(rows, taken);
    let next = 0;
    for (const row of sound) {
      const isTaken = taken[next] === row;
      if (isTaken) next++;
      if (values.every(({ kinds }) => isNull(kinds[row]!))) continue;
      if (isTaken) this.#keep(rows, row, columns.keys, values);
      else if (rows.timeAt(row) <= horizon) this.#takeLate(rows, row, columns.keys, values, horizon);
    }
  }

  fire(until: number): void {
    const { window } = this;
    if (window.due < this.#ownDue) return window.fire(Math.min(until, this.#ownDue));
    const due = this.#ownDue;
    const lastEnd = window.parts.firstResultOf(this.#ceil(this.inputEnd.time));
    for (let steps = 4 * this.stage.run.batchRows; steps > 0 && this.#ownDue === due; steps--) {
      const end = Math.min(this.#paneEnds.due, this.#groupEnds.due);
      if (this.#paneEnds.due === end) steps -= this.#endPane(this.#paneEnds.take(), end);
      else if (end > lastEnd) this.#groups.table.remove(this.#groupEnds.take());
      else this.#endSilentPane(this.#groupEnds.take(), end);
    }
  }

  get #ownDue(): number {
    return this.window.parts.firstResultOf(Math.min(this.#paneEnds.due, this.#groupEnds.due));
  }

  #ceil(time: number): number {
    return Number.isFinite(time) ? this.#grid.ceil(time) : time;
  }

  #keep(rows: Rows, row: number, keys: readonly Column[], values: readonly Column[]): void {
    const panes = this.#panes;
    const time = rows.timeAt(row);
    const end = this.#grid.ceil(time);
    const { size } = panes.table;
    const pane = panes.recent.find(keys, row, TIMELINE, end) || panes.recent.note(open(panes, keys, row, end));
    if (panes.table.size > size) this.#paneEnds.set(pane, end);
    if (this.#readings.add(pane, time, values, row)) replaceCause(panes.table, pane, rows, row);
  }

  #takeLate(rows: Rows, row: number, keys: readonly Column[], values: readonly Column[], horizon: number): void {
    const group = this.#openGroup(keys, row, horizon);
    this.#held.forEach((held, at) => {
      const value = readingAt(values[at]!, row);
      if (!Number.isNaN(value) && held.takeLate(rows.timeAt(row), value))
        replaceCause(this.#groups.table, group, rows, row);
    });
    this.#store(group, this.#groups.table.get(group, START));
  }

  /** Gives the count of its readings. */
  #endPane(pane: number, end: number): number {
    const { table } = this.#panes;
    this.#readRow(table, pane);
    const group = this.#openGroup(this.#keys, 0, -Infinity);
    replaceCause(this.#groups.table, group, this.#row, 0);
    const count = this.#readings.drain(pane, (at, time, value) => this.#held[at]!.take(time, value));
    table.remove(pane);
    this.#passOn(group, end);
    return count;
  }

  #endSilentPane(group: number, end: number): void {
    this.#readRow(this.#groups.table, group);
    const { heads } = this.#row;
    // Reference data is joined by arrival, and the reading's own may be days old.
    heads[HEAD.arrivalMs] = Math.max(heads[HEAD.arrivalMs]!, Math.floor(end / 1000));
    heads[HEAD.details]! += FLAG.silent - (heads[HEAD.details]! & FLAG.silent);
    this.#load(group);
    this.#passOn(group, end);
  }

  #passOn(group: number, end: number): void {
    for (const held of this.#held) held.holdTo(end);
    this.#row.heads[HEAD.time] = end;
    this.window.parts.include(this.#row, 0, this.#keys, this.#nulls, this.#totals);
    this.#store(group, end);
  }

  #readRow(table: Table, id: number): void {
    const kept = table.readKept(id, passing.clear());
    for (const column of this.#keys) readCell(kept, column, 0);
    readCause(table, id, this.#row.heads, HEAD.arrivalMs);
  }

  /** Takes a row's group in hand. A new one holds nothing, and its pane has this start. */
  #openGroup(keys: readonly Column[], row: number, start: number): number {
    const { table } = this.#groups;
    const { size } = table;
    const group = open(this.#groups, keys, row);
    if (table.size > size) {
      table.set(group, START, start);
      this.#held.forEach((_, at) => table.set(group, AGGREGATES + 2 * at + 1, -Infinity));
    }
    this.#load(group);
    return group;
  }

  #load(group: number): void {
    const { table } = this.#groups;
    this.#held.forEach((held, at) => {
      held.value = table.get(group, AGGREGATES + 2 * at);
      held.since = table.get(group, AGGREGATES + 2 * at + 1);
      held.beginPane(table.get(group, START));
    });
  }

  /** The group is forgotten unless some value still holds in the pane with this start. */
  #store(group: number, start: number): void {
    const { table } = this.#groups;
    if (this.#held.every(({ until }) => until <= start)) return table.remove(group);
    table.set(group, START, start);
    this.#held.forEach(({ value, since }, at) => {
      table.set(group, AGGREGATES + 2 * at, value);
      table.set(group, AGGREGATES + 2 * at + 1, since);
    });
    this.#groupEnds.set(group, this.#grid.ceil(start + 1));
  }
}

/** A held value has the cause of its own reading, so that backfill never passes for an earlier live event. */
function replaceCause(table: Table, id: number, { heads }: Rows, row: number): void {
  takeCause(table, id, heads, row * HEAD_SIZE + HEAD.arrivalMs, true);
}

/** Finds the item with a row's keys, or else makes it. It keeps their cells as they were written. */
function open(keyed: Keyed, keys: readonly Column[], row: number, end = 0): number {
  const key = keyed.newKey(TIMELINE, keys, row).number(end);
  const known = keyed.table.find();
  if (known !== 0) return known;
  for (const column of keys) writeCell(column, row, key);
  return keyed.insert();
}
