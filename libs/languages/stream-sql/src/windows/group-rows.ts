import { TIMELINE } from '../operators/keyed.js';
import { Batch } from '../rows/batch.js';
import type { Column } from '../rows/column.js';
import { FLAG, HEAD, HEAD_SIZE } from '../rows/heads.js';
import { byPlace, recordsIn } from '../rows/records.js';
import { firstRows, type Rows } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import type { Stage } from '../run/stage.js';
import type { Table } from '../state/table.js';
import { readCause } from './causes.js';
import { GROUP_SLOTS, type WindowSpec } from './window.js';

/** Gathers a window's rows, one for each group and time. */
export class GroupRows {
  /** Until they are sent, the rows have only their keys. */
  readonly rows: Rows;
  /** Each aggregate has one. */
  readonly results: readonly Column[];
  readonly #batch: Batch;

  constructor(
    private readonly spec: WindowSpec,
    private readonly stage: Stage,
  ) {
    const { keys, aggregates } = spec;
    const batch = (this.#batch = new Batch(stage.run, stage.run.batchRows, keys.length + aggregates.length));
    this.results = batch.columns.slice(keys.length);
    this.rows = batch.toRows([byPlace(batch.columns.slice(0, keys.length))]);
  }

  get isFull(): boolean {
    return this.#batch.isFull;
  }

  /** Adds a row for a part or a group, whose results are still to be set. */
  add(table: Table, id: number, time: number): number {
    const batch = this.#batch;
    const row = batch.size++;
    const at = row * HEAD_SIZE;
    const { heads } = batch;
    heads[at + HEAD.time] = time;
    heads[at + HEAD.sender] = table.idAt(id, TIMELINE);
    readCause(table, id, heads, at + HEAD.arrivalMs);
    heads[at + HEAD.details]! += FLAG.summary - (heads[at + HEAD.details]! & FLAG.summary);
    batch.readCells(table.readKept(id, scratch.bytes), row, 0, this.spec.keys.length);
    return row;
  }

  send(): void {
    const { spec, stage, rows } = this;
    const all = firstRows(this.#batch.size);
    const results = spec.aggregates.map((aggregate, place) => {
      const finished = this.results[place]!;
      return aggregate.kind === 'list' && aggregate.complete ? aggregate.complete(finished, rows, all) : finished;
    });
    const windowIds = scratch.column(rows.size);
    for (const row of all) windowIds.set(row, spec.windowId);
    const left = stage.survivors(rows, all);
    stage.send(
      rows.withSlot(GROUP_SLOTS.results, byPlace(results)).withSlot(GROUP_SLOTS.windowId, recordsIn(windowIds)),
      left,
    );
  }
}
