// An expression is a function from a batch to a column. These are the parts that expressions are made of.
import { Bytes, Kind } from '#core/scanner';
import type { Present, Value } from '../values/value.js';
import { isInBytes, isNull, newColumn, OBJECT, type Column } from './column.js';
import type { Rows, Selection } from './rows.js';
import { scratch } from './scratch.js';

/** Only the selected rows of its result mean anything. The result may be shared, so nothing else writes to it. */
export type Evaluate = (rows: Rows, selection: Selection) => Column;

/** `fill` must set the cell of each selected row. */
export const computed =
  (fill: (out: Column, rows: Rows, selection: Selection) => void): Evaluate =>
  (rows, selection) => {
    const out = scratch.column(rows.size);
    const { columnsLent } = scratch;
    fill(out, rows, selection);
    scratch.columnsLent = columnsLent;
    return out;
  };

export const perRow = (valueOf: (rows: Rows, row: number) => Value): Evaluate =>
  computed((out, rows, selection) => {
    const own = (row: number) => valueOf(rows, row);
    for (const row of selection) rows.settle(row, out, own);
  });

export const evaluateAll = (all: readonly Evaluate[], rows: Rows, selection: Selection): Column[] =>
  all.map((evaluate) => evaluate(rows, selection));

export function setKinds(out: Column, selection: Selection, kind: number): void {
  const { kinds } = out;
  for (let at = 0; at < selection.length; at++) kinds[selection[at]!] = kind;
}

/** Keeps the rows whose kind passes. If all do, no new selection is made. */
export function where({ kinds }: Column, selection: Selection, kindBits: number): Selection {
  let at = 0;
  while (at < selection.length && (kindBits >> kinds[selection[at]!]!) & 1) at++;
  if (at === selection.length) return selection;
  const kept = selection.slice(0, at);
  for (; at < selection.length; at++) if ((kindBits >> kinds[selection[at]!]!) & 1) kept.push(selection[at]!);
  return kept;
}

/** These are sets of kinds, as bits. */
export const MISSING = 1 << Kind.missing;
export const NULLS = MISSING | (1 << Kind.null);
export const TRUE = 1 << Kind.true;
export const BITS = TRUE | (1 << Kind.false);
export const NUMBERS = (1 << Kind.integer) | (1 << Kind.float);

/** NULL gives NULL, and values of the `unchanged` kinds give themselves. `quickly` may set a cell with no object. */
export function converting(
  operand: Evaluate,
  convert: (value: Present, rows: Rows, row: number) => Value,
  unchanged = 0,
  quickly?: (out: Column, column: Column, row: number) => boolean,
): Evaluate {
  return (rows, selection) => {
    const column = operand(rows, selection);
    const others = where(column, selection, ~(NULLS | unchanged));
    if (others.length === 0) return column;
    const out = scratch.column(rows.size);
    if (others !== selection) for (const row of selection) out.copy(row, column, row);
    const valueOf = (row: number) => convert(column.valueAt(row) as Present, rows, row);
    for (const row of others) if (!quickly?.(out, column, row)) rows.settle(row, out, valueOf);
    return out;
  };
}

/** Works out the rows that need no objects, and returns the others. A row's cell on the right is at `row & mask`. */
export type QuickRows = (out: Column, left: Column, right: Column, selection: Selection, mask: number) => Selection;

/** It has its value in one cell too, so that an operator need not have a column filled with it. */
type Literal = Evaluate & { readonly cell: Column };

/** NULL on either side gives NULL. After a NULL on the left, the right is not worked out, and so cannot fail. */
export function binary(
  left: Evaluate,
  right: Evaluate | Literal,
  operation: (a: Present, b: Present, rows: Rows, row: number) => Value,
  quickRows?: QuickRows,
): Evaluate {
  const fixed = 'cell' in right ? right.cell : undefined;
  const mask = fixed ? 0 : -1;
  return computed((out, rows, selection) => {
    const a = left(rows, selection);
    const open = fixed ? selection : where(a, selection, ~NULLS);
    const b = fixed ?? right(rows, open);
    if (open !== selection) setKinds(out, selection, Kind.null);
    const valueOf = (row: number) =>
      isNull(a.kinds[row]!) || isNull(b.kinds[row & mask]!)
        ? null
        : operation(a.valueAt(row) as Present, b.valueAt(row & mask) as Present, rows, row);
    for (const row of quickRows?.(out, a, b, open, mask) ?? open) rows.settle(row, out, valueOf);
  });
}

/** Each row takes the first choice that is not of the `passed` kinds. Later ones are not worked out for it. */
export const firstOf =
  (choices: readonly Evaluate[], passed: number): Evaluate =>
  (rows, selection) => {
    const out = scratch.column(rows.size);
    const { columnsLent } = scratch;
    let open = selection;
    setKinds(out, selection, Kind.missing);
    for (const choice of choices) {
      const column = choice(rows, open);
      const left = where(column, open, passed);
      if (left.length === 0 && open === selection) return column;
      for (const row of open) out.copy(row, column, row);
      open = left;
      scratch.columnsLent = columnsLent;
    }
    return out;
  };

export function literal(value: Value): Literal {
  const own = newColumn(1);
  own.set(0, value);
  if (typeof value === 'string' && JSON.stringify(value).length === value.length + 2) {
    const bytes = new Bytes(Buffer.from(value));
    own.setBytes(0, Kind.text, bytes, 0, bytes.buffer.length);
  }
  const kind = own.kinds[0]!;
  const fill = computed((out, _, selection) => {
    const start = selection[0] ?? 0;
    const end = (selection.at(-1) ?? -1) + 1;
    out.kinds.fill(kind, start, end);
    if (kind === OBJECT) out.values.fill(value, start, end);
    else if (isInBytes(kind)) {
      out.sources.fill(own.sources[0]!, start, end);
      out.starts.fill(0, start, end);
      out.ends.fill(own.ends[0]!, start, end);
    } else if (!isNull(kind)) out.numbers.fill(own.numbers[0]!, start, end);
  });
  return Object.assign(fill, { cell: own });
}
