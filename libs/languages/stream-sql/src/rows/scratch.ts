import { Column } from './column.js';
import { Writer } from './writer.js';

/** What one large message has made larger than this is not kept. */
const KEPT = { rows: 8192, columns: 256, bytes: 8 * 1024 * 1024 };

/**
 * Lends the columns and bytes that a batch needs while it passes through a query. That never waits for anything, so all
 * queries of a process share them, and whatever was borrowed last is given back first.
 */
class Scratch {
  readonly bytes = new Writer();
  /** Setting it to an earlier number gives the later columns back. */
  columnsLent = 0;
  #columns: Column[] = [];
  #numbers: Float64Array[] = [];
  #numbersLent = 0;
  #depth = 0;
  #mostRows = 0;

  /** It holds whatever its last user left. */
  column(rows: number): Column {
    if (this.columnsLent === this.#columns.length) this.#columns.push(new Column());
    const column = this.#columns[this.columnsLent++]!;
    if (rows > this.#mostRows) this.#mostRows = rows;
    if (rows > column.kinds.length) column.makeRoom(rows);
    return column;
  }

  numbers(count: number): Float64Array {
    const at = this.#numbersLent++;
    if (at === this.#numbers.length || this.#numbers[at]!.length < count) this.#numbers[at] = new Float64Array(count);
    return this.#numbers[at]!;
  }

  /** Takes back all that the work borrows. */
  within<Result>(work: () => Result): Result {
    const { columnsLent } = this;
    const numbersLent = this.#numbersLent;
    const { length } = this.bytes;
    this.#depth++;
    try {
      return work();
    } finally {
      this.columnsLent = columnsLent;
      this.#numbersLent = numbersLent;
      this.bytes.length = length;
      if (--this.#depth === 0) this.#shrink();
    }
  }

  #shrink(): void {
    this.bytes.clear(KEPT.bytes);
    if (this.#mostRows <= KEPT.rows && this.#columns.length <= KEPT.columns) return;
    this.#columns.length = this.#mostRows > KEPT.rows ? 0 : KEPT.columns;
    this.#numbers = [];
    this.#mostRows = 0;
  }
}

export const scratch = new Scratch();
