import type { Column } from '../rows/column.js';
import { writeKey } from '../rows/stored-cells.js';
import type { Writer } from '../rows/writer.js';
import type { Stage } from '../run/stage.js';
import type { Agenda } from '../run/timelines.js';
import type { Table } from '../state/table.js';
import { RecentKeys } from './recent-keys.js';

/** Each item begins with these numbers. */
export const ORDER = 0;
export const TIMELINE = 1;
export const FIRST_FIELD = 2;

/** This is what an operator keeps for each key of each timeline. */
export class Keyed {
  readonly table: Table;
  readonly recent: RecentKeys;
  readonly #timers: number[] = [];
  #timeline = 0;

  constructor(
    readonly stage: Stage,
    private readonly name: string,
    width: number,
  ) {
    this.table = stage.run.state.table(stage.nameOf(name), width);
    this.recent = new RecentKeys(this.table);
  }

  /** Begins the key that the table will look for with these values of a row. */
  newKey(timeline: number, columns: readonly Column[] = [], row = 0): Writer {
    const { locale, timelines } = this.stage.run;
    const key = this.table.newKey();
    this.#timeline = timeline;
    if (timelines.areOwn) key.count(timeline);
    for (let at = 0; at < columns.length; at++) writeKey(columns[at]!, row, locale, key);
    return key;
  }

  /** Adds an item for the key that the table has missed. */
  insert(): number {
    const { table } = this;
    const id = table.insert();
    table.set(id, ORDER, this.stage.run.nextOrder());
    table.set(id, TIMELINE, this.#timeline);
    for (const field of this.#timers) table.set(id, field, Infinity);
    return id;
  }

  /** Gives each item a timer, whose time is this field. */
  timers(field: number, firesAt?: (time: number) => number): Timers {
    this.#timers.push(field);
    const { stage, name } = this;
    return new Timers(this.table, field, stage.run.timelines.newAgenda(stage.nameOf(`${name}/${field}`), firesAt));
  }
}

/** Those of one time go off in the order in which their items were made. */
export class Timers {
  /** This timer was the earliest when the table had had so many removals. It is asked for far more often than it changes. */
  readonly #checked = { time: NaN, order: 0, item: 0, removals: 0 };

  constructor(
    private readonly table: Table,
    private readonly field: number,
    private readonly agenda: Agenda,
  ) {}

  /** A timer that was put off stays listed under its old time, until that is the earliest. */
  get due(): number {
    const { table } = this;
    const { heap } = this.agenda;
    const checked = this.#checked;
    if (heap.time === checked.time && heap.order === checked.order && table.removals === checked.removals)
      return heap.time;
    while (heap.time < Infinity) {
      const { time, order } = heap;
      const item = heap.item | 0;
      const isOwn = table.has(item) && table.get(item, ORDER) === order;
      if (isOwn && table.get(item, this.field) === time) {
        checked.order = order;
        checked.item = item;
        checked.removals = table.removals;
        return (checked.time = time);
      }
      heap.pop();
      if (isOwn && table.get(item, this.field) > time) this.#list(item);
    }
    return Infinity;
  }

  timeOf(id: number): number {
    return this.table.get(id, this.field);
  }

  set(id: number, time: number): void {
    const before = this.timeOf(id);
    if (time === before) return;
    if (id === this.#checked.item) this.#checked.time = NaN;
    this.table.set(id, this.field, time);
    if (time < before) this.#list(id);
  }

  /** Stops the timer that `due` has just given, and returns its item. */
  take(): number {
    const item = this.agenda.heap.item | 0;
    this.agenda.heap.pop();
    this.set(item, Infinity);
    return item;
  }

  #list(id: number): void {
    const { table } = this;
    const time = this.timeOf(id);
    if (time < Infinity) this.agenda.add(time, table.get(id, ORDER), id, table.idAt(id, TIMELINE));
  }
}
