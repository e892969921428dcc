import type { Column } from '../rows/column.js';
import { FLAG, HEAD } from '../rows/heads.js';
import type { Records, Rows, Selection, WriteJson } from '../rows/rows.js';
import { Writer } from '../rows/writer.js';
import type { SqlRecord, Value } from '../values/value.js';

const passing = new Writer();

/** These are rows for an output. They last only while the sink has them. */
export class Results {
  #read: ((row: number) => Value) | undefined;
  #write: WriteJson | undefined;
  readonly #columns = new Map<string, Column>();

  constructor(
    readonly rows: Rows,
    private readonly selection: Selection,
    private readonly records: Records,
  ) {}

  /** A `DataError` makes that row a failure, and the others go on. */
  forEach(take: (row: number) => void): void {
    for (const row of this.selection) {
      try {
        this.#assertUnfailed(row);
        take(row);
      } catch (error) {
        this.rows.fail(row, error);
      }
    }
  }

  /** Finds a column in any letter case. */
  column(name: string): Column {
    let column = this.#columns.get(name);
    if (!column) this.#columns.set(name, (column = this.records.field([name], this.rows, this.selection)));
    return column;
  }

  recordAt(row: number): SqlRecord {
    this.#read ??= this.records.reader(this.rows, this.selection);
    this.#assertUnfailed(row);
    return this.#read(row) as SqlRecord;
  }

  /** Gives a writer that holds the row's JSON until the next call. */
  json(row: number): Writer {
    this.#write ??= this.records.writer(this.rows, this.selection);
    this.#assertUnfailed(row);
    this.#write(row, passing.clear());
    return passing;
  }

  arrivalMsAt(row: number): number {
    return this.rows.head(row, HEAD.arrivalMs);
  }

  isMutedAt(row: number): boolean {
    return (this.rows.head(row, HEAD.details) & FLAG.muted) !== 0;
  }

  /** Tells whether a reading that is no backfill has caused the row by holding past this time, with no other since. */
  isHeldPast(row: number, timeMs: number): boolean {
    const details = this.rows.head(row, HEAD.details);
    const isBackfill = (details & (FLAG.muted | FLAG.wasLive)) === FLAG.muted;
    return (details & FLAG.silent) !== 0 && !isBackfill && this.arrivalMsAt(row) > timeMs;
  }

  /** Fields are read only as they are asked for, so a row may fail after it was selected. */
  #assertUnfailed(row: number): void {
    const failure = this.rows.failures?.get(row);
    if (failure) throw failure;
  }
}
