import type { Column } from '../rows/column.js';
import { MISSING, where } from '../rows/evaluate.js';
import { memberOf, BaseRecords } from '../rows/records.js';
import type { Path, Records, Rows, Selection } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import type { Table } from '../syntax/tree.js';
import { cast, type Locale } from '../values/convert.js';
import { DataError, Exclusion } from '../values/data-error.js';
import type { SqlRecord, Value } from '../values/value.js';

/** These are events with their columns as CREATE TABLE declares them. */
export class Declared extends BaseRecords {
  /** These are listed by their names in lower case. */
  readonly #columns = new Map<string, Column>();

  constructor(
    private readonly written: Records,
    { columns }: Table,
    rows: Rows,
    selection: Selection,
    locale: Locale,
  ) {
    super();
    for (const { name, type } of columns) {
      const own = written.field([name], rows, selection);
      const out = scratch.column(rows.size);
      for (const row of where(own, selection, MISSING))
        rows.fail(row, new Exclusion(`CREATE TABLE declares "${name}", which the event lacks.`));
      const valueOf = (row: number) => {
        try {
          return cast(own.valueAt(row), type, rows.localeAt(row, locale));
        } catch (error) {
          throw error instanceof DataError
            ? new Exclusion(`CREATE TABLE declares "${name}" as ${type}. ${error.message}`)
            : error;
        }
      };
      for (const row of selection) rows.settle(row, out, valueOf);
      this.#columns.set(name.toLowerCase(), out);
    }
  }

  field(path: Path, rows: Rows, selection: Selection): Column {
    const [first, ...inner] = path;
    if (first === undefined) return this.whole(rows, selection);
    const column = this.#columns.get(first.toLowerCase());
    return column ? memberOf(column, inner, rows, selection) : this.written.field(path, rows, selection);
  }

  override reader(rows: Rows, selection: Selection): (row: number) => Value {
    const read = this.written.reader(rows, selection);
    return (row) =>
      new Map(
        Array.from(read(row) as SqlRecord, ([name, value]) => {
          const column = this.#columns.get(name.toLowerCase());
          return [name, column ? column.valueAt(row) : value];
        }),
      );
  }
}
