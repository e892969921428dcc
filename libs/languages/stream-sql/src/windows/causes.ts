import { isLaterCause } from '../rows/heads.js';
import type { Table } from '../state/table.js';
import { CAUSE } from './window.js';

/** Copies the four numbers of an item's cause. */
export function readCause(table: Table, id: number, into: Float64Array, at: number): void {
  copyCause(table.numbers, table.toRead(id, CAUSE), into, at);
}

/** Gives the item a cause, if that is the later one. */
export function takeCause(table: Table, id: number, cause: Float64Array, at: number, isAlways: boolean): void {
  const { numbers } = table;
  const own = table.toWrite(id, CAUSE);
  if (isAlways || isLaterCause(numbers[own]!, numbers[own + 1]!, cause[at]!, cause[at + 1]!))
    copyCause(cause, at, numbers, own);
}

function copyCause(from: Float64Array, fromAt: number, to: Float64Array, at: number): void {
  to[at] = from[fromAt]!;
  to[at + 1] = from[fromAt + 1]!;
  to[at + 2] = from[fromAt + 2]!;
  to[at + 3] = from[fromAt + 3]!;
}
