import type { Value } from '../values/value.js';
import type { Column } from './column.js';
import { BaseRecords } from './records.js';
import type { Path, Records, Rows, Selection } from './rows.js';
import { scratch } from './scratch.js';

/** Each row has the record of the row that it was made from. A field is read only for the rows that are still wanted. */
export class RepeatedRecords extends BaseRecords {
  /** `parents` has, for each row, its row among `parentRows`. It never falls. */
  constructor(
    private readonly records: Records,
    private readonly parentRows: Rows,
    private readonly parents: readonly number[],
  ) {
    super();
  }

  field(path: Path, rows: Rows, selection: Selection): Column {
    const { parents } = this;
    const out = scratch.column(rows.size);
    const wanted: number[] = [];
    for (const row of selection) if (parents[row] !== wanted.at(-1)) wanted.push(parents[row]!);
    const reading = this.parentRows.withSlots(this.parentRows.slots);
    const column = this.records.field(path, reading, wanted);
    for (const row of selection) {
      out.copy(row, column, parents[row]!);
      const failure = reading.failures?.get(parents[row]!);
      if (failure) rows.fail(row, failure);
    }
    return out;
  }

  override describe(row: number, path: Path): Value {
    return this.records.describe(this.parents[row]!, path);
  }
}
