import type { Column } from './column.js';
import { copyHead, HEAD_SIZE } from './heads.js';
import { Rows, type Surroundings } from './rows.js';
import { scratch } from './scratch.js';
import { readCell } from './stored-cells.js';
import type { Reader } from './writer.js';

const FULL_BYTES = 1024 * 1024;

/** Gathers the rows that an operator makes, in borrowed columns. */
export class Batch {
  size = 0;
  readonly heads: Float64Array;
  readonly columns: Column[] = [];
  readonly #bytesBefore = scratch.bytes.length;

  constructor(
    private readonly around: Surroundings,
    private readonly room: number,
    width: number,
  ) {
    this.heads = scratch.numbers(room * HEAD_SIZE);
    while (this.columns.length < width) this.columns.push(scratch.column(room));
  }

  get isFull(): boolean {
    return this.size === this.room || scratch.bytes.length - this.#bytesBefore > FULL_BYTES;
  }

  /** Adds a row with the head of another, and with its cells in the first columns. */
  addCopy(rows: Rows, columns: readonly Column[], fromRow: number): number {
    const row = this.size++;
    copyHead(rows.heads, fromRow, this.heads, row);
    for (let at = 0; at < columns.length; at++) this.columns[at]!.copy(row, columns[at]!, fromRow);
    return row;
  }

  readHead(from: Reader, row: number): void {
    for (let field = 0; field < HEAD_SIZE; field++) this.heads[row * HEAD_SIZE + field] = from.number();
  }

  /** Reads a cell into each of the columns from `start` up to `end`. */
  readCells(from: Reader, row: number, start: number, end: number): void {
    for (let at = start; at < end; at++) readCell(from, this.columns[at]!, row);
  }

  toRows(slots: Rows['slots']): Rows {
    return new Rows(this.around, this.room, this.heads, slots);
  }

  clear(): void {
    this.size = 0;
    scratch.bytes.length = this.#bytesBefore;
  }
}
