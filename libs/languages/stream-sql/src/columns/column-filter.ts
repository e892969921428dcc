import { itemAt } from '#core/base';
import type { Comparison } from '../syntax/tree.js';
import { areSame } from '../values/words.js';
import { BLOCK_ROWS } from './block.js';
import { isNumber, KIND } from './cells.js';
import { FieldColumn, type EventColumns } from './event-columns.js';
import type { Test } from './form.js';

/** These are bits. A row is unsure where the test would convert a value or might fail. With no NOT, NULL is false. */
export const FAILS = 0;
export const PASSES = 1;
export const UNSURE = 2;

/** Gives each row's verdict, which lasts until the next call. */
export type ColumnFilter = (columns: EventColumns) => Uint8Array;

const LESS = 1;
const EQUAL = 2;
const MORE = 4;
const HOLDS_FOR: Record<Comparison, number> = {
  '<': LESS,
  '<=': LESS | EQUAL,
  '=': EQUAL,
  '<>': LESS | MORE,
  '>=': MORE | EQUAL,
  '>': MORE,
};

export function columnFilterOf(test: Test): ColumnFilter {
  if (test.kind !== 'compare') return joined(test.tests.map(columnFilterOf), test.kind === 'or');
  const { names, operator, literal } = test;
  const column = new FieldColumn(names);
  const holdsFor = HOLDS_FOR[operator];
  return typeof literal === 'number' ? ofNumber(column, holdsFor, literal) : ofText(column, holdsFor, literal);
}

function joined(filters: readonly ColumnFilter[], isAny: boolean): ColumnFilter {
  const first = itemAt(filters, 0);
  const others = filters.slice(1);
  return (columns) => {
    const verdicts = first(columns);
    for (const other of others) {
      const more = other(columns);
      for (let row = columns.start; row < columns.end; row++) {
        const either = verdicts[row]! | more[row]!;
        verdicts[row] = isAny ? either : (verdicts[row]! & more[row]!) | (either & UNSURE);
      }
    }
    return verdicts;
  };
}

function ofNumber(column: FieldColumn, holdsFor: number, literal: number): ColumnFilter {
  const verdicts = new Uint8Array(BLOCK_ROWS);
  return (columns) => {
    const own = column.in(columns);
    const { cells, start, end } = columns;
    for (let row = start; row < end; row++) {
      const kind = cells.kinds[own[row]!]!;
      if (isNumber(kind)) {
        const number = cells.numberAt(own[row]!);
        verdicts[row] = holdsFor & (number < literal ? LESS : number > literal ? MORE : EQUAL) ? PASSES : FAILS;
      } else verdicts[row] = kind === KIND.null ? FAILS : UNSURE;
    }
    return verdicts;
  };
}

function ofText(column: FieldColumn, holdsFor: number, literal: string): ColumnFilter {
  const verdicts = new Uint8Array(BLOCK_ROWS);
  const written = Buffer.from(literal);
  const writtenView = new DataView(written.buffer, written.byteOffset, written.length);
  return (columns) => {
    const own = column.in(columns);
    const { cells, start, end } = columns;
    const { view, kinds, starts, ends } = cells;
    for (let row = start; row < end; row++) {
      const cell = own[row]!;
      if (kinds[cell] === KIND.text) {
        const length = ends[cell]! - starts[cell]!;
        const isEqual = length === written.length && areSame(view, starts[cell]!, writtenView, 0, length);
        verdicts[row] = holdsFor & (isEqual ? EQUAL : MORE) ? PASSES : FAILS;
      } else verdicts[row] = kinds[cell] === KIND.null ? FAILS : UNSURE;
    }
    return verdicts;
  };
}
