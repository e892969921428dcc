import { Batch } from '../rows/batch.js';
import type { Carried } from '../rows/carried.js';
import type { Column } from '../rows/column.js';
import { HEAD, HEAD_SIZE } from '../rows/heads.js';
import { firstRows, type Rows, type Selection } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import { writeCell } from '../rows/stored-cells.js';
import { Writer } from '../rows/writer.js';
import type { Holder, Stage } from '../run/stage.js';
import type { Agenda } from '../run/timelines.js';
import type { Log } from '../state/log.js';

const passing = new Writer();

/** Gives rows in the order of their times, and those of one time in the order of their coming. */
export class ReorderBuffer {
  /** An entry is a row's head and its cells. */
  readonly log: Log;
  readonly #agenda: Agenda;

  constructor(
    private readonly stage: Stage,
    name: string,
  ) {
    this.log = stage.run.state.log(stage.nameOf(name));
    this.#agenda = stage.run.timelines.newAgenda(stage.nameOf(name));
  }

  get due(): number {
    return this.#agenda.heap.time;
  }

  add(rows: Rows, selection: Selection, columns: readonly Column[]): void {
    const { timelines } = this.stage.run;
    for (const row of selection) {
      const out = passing.clear().numbers(rows.heads, row * HEAD_SIZE, HEAD_SIZE);
      for (let at = 0; at < columns.length; at++) writeCell(columns[at]!, row, out);
      const address = this.log.append(out);
      this.#agenda.add(rows.timeAt(row), address, address, timelines.of(rows, row));
    }
  }

  /** Gives the earliest row's address. It stays in the log until it is removed from there. */
  take(): number {
    const { time, item } = this.#agenda.heap;
    this.#agenda.heap.pop();
    this.stage.noteFiring(this.timelineOf(item), time);
    return item;
  }

  timelineOf(address: number): number {
    return this.stage.run.timelines.areOwn ? this.log.get(address, HEAD.sender) | 0 : 0;
  }
}

/** This is an operator that needs its rows in the order of time. */
export abstract class InOrder implements Holder {
  readonly #waiting: ReorderBuffer;

  constructor(
    protected readonly stage: Stage,
    protected readonly carried: Carried,
    protected readonly mostRows = Infinity,
  ) {
    this.#waiting = new ReorderBuffer(stage, 'waiting');
  }

  get due(): number {
    return this.#waiting.due;
  }

  accept(rows: Rows, selection: Selection): void {
    const columns = this.carried.read(rows, selection);
    this.#waiting.add(rows, this.stage.inTime(rows, selection), columns);
  }

  fire(until: number): void {
    const { run } = this.stage;
    const { log } = this.#waiting;
    const batch = new Batch(run, Math.min(run.batchRows, this.mostRows), this.carried.width);
    while (this.due < until && !batch.isFull) {
      const address = this.#waiting.take();
      const from = log.read(address, scratch.bytes);
      const row = batch.size++;
      batch.readHead(from, row);
      batch.readCells(from, row, 0, this.carried.width);
      log.remove(address);
    }
    this.take(batch.toRows(this.carried.slotsOf(batch.columns)), firstRows(batch.size), batch.columns);
  }

  /** `columns` are those of the carried fields. */
  protected abstract take(rows: Rows, selection: Selection, columns: readonly Column[]): void;
}
