import type { Keyed } from '../operators/keyed.js';
import { isNull, newColumn, type Column } from '../rows/column.js';
import type { Rows } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import { readCell, writeKey } from '../rows/stored-cells.js';
import { Reader, Writer } from '../rows/writer.js';
import { Queues } from '../state/queues.js';
import type { Table } from '../state/table.js';
import type { Aggregate, Listing } from './aggregate.js';
import { OlderTotals } from './older-totals.js';
import { Totals, writeUnfolded } from './totals.js';

const passing = new Writer();
const unfoldedOfRow = new Writer();

/**
 * Keeps aggregates for each key over entries that come and go, oldest first. The newer entries have one total. When
 * the first of them must leave, they all become older ones. So a long window costs no more than a short one, and
 * nothing is ever subtracted.
 */
export class Rolling {
  /** A key's fields are its newer total, the address of its last older entry, and a count for each unfolded aggregate. */
  static widthFor(aggregates: readonly Aggregate[]): number {
    return Totals.widthFor(aggregates) + 1 + aggregates.filter(({ kind }) => kind !== 'fold').length;
  }

  readonly #table: Table;
  /** An entry is its totals, and what `writeUnfolded` wrote. */
  readonly #queues: Queues;
  readonly #older: OlderTotals;
  /** This counts the entries of each key that have each distinct value. */
  readonly #values: Table;
  readonly #lastOlderField: number;
  readonly #unfolded: readonly { readonly aggregate: Aggregate; readonly place: number }[];
  readonly #hasDistinct: boolean;
  readonly #cells: Column;
  readonly #own: Totals;
  readonly #other: Totals;

  constructor(
    private readonly keyed: Keyed,
    private readonly field: number,
    name: string,
    private readonly aggregates: readonly Aggregate[],
    /** Otherwise all entries leave at once. */
    private readonly leavesSingly: boolean,
  ) {
    const { stage, table } = keyed;
    const { state } = stage.run;
    this.#table = table;
    this.#queues = new Queues(state.log(stage.nameOf(name)));
    this.#older = new OlderTotals(state, this.#queues, aggregates);
    this.#values = state.table(stage.nameOf(`${name}-values`), 1);
    this.#lastOlderField = field + Totals.widthFor(aggregates);
    this.#unfolded = aggregates.flatMap((aggregate, place) => (aggregate.kind === 'fold' ? [] : { aggregate, place }));
    this.#hasDistinct = aggregates.some(({ kind }) => kind === 'distinct');
    this.#cells = newColumn(this.#unfolded.length);
    this.#own = new Totals(aggregates);
    this.#other = new Totals(aggregates);
  }

  /** Gives Infinity for a key with no entries. */
  oldest(id: number): number {
    return this.#queues.timeOf(this.#queues.first(id));
  }

  enter(id: number, time: number, totals: Totals, unfolded: Reader): void {
    this.#own.load(this.#table, id, this.field).add(totals).store(this.#table, id, this.field);
    if (!this.leavesSingly && this.#unfolded.length === 0) return;
    const entry = this.#queues.newEntry(time);
    totals.write(entry);
    entry.copy(unfolded.bytes, unfolded.at, unfolded.end);
    this.#queues.push(id);
    if (this.#hasDistinct) this.#countValues(id, unfolded, 1);
  }

  enterRow(
    id: number,
    time: number,
    inputs: readonly Column[],
    row: number,
    totals = this.#other.setRow(inputs, row),
  ): void {
    writeUnfolded(this.aggregates, inputs, row, time, unfoldedOfRow.clear());
    this.enter(id, time, totals, new Reader(unfoldedOfRow.bytes, 0, unfoldedOfRow.length));
  }

  /** The oldest entry goes. */
  leave(id: number): void {
    const table = this.#table;
    const queues = this.#queues;
    if (queues.first(id) > table.get(id, this.#lastOlderField)) {
      table.set(id, this.#lastOlderField, queues.last(id));
      this.#own.clear().store(table, id, this.field);
    }
    this.#older.drop(id);
    const address = queues.shift(id);
    if (this.#hasDistinct) this.#countValues(id, this.#readUnfolded(address, passing.clear()), -1);
    queues.log.remove(address);
    if (queues.count(id) === 0) table.set(id, this.#lastOlderField, 0);
  }

  /** Sets the row's cell in the column of each aggregate. */
  finish(id: number, columns: readonly Column[], rows: Rows, row: number): void {
    const table = this.#table;
    const newer = this.#own.load(table, id, this.field);
    const totals = this.#older.read(id, table.get(id, this.#lastOlderField), this.#other)?.add(newer) ?? newer;
    finishTotals(totals, columns, rows, row);
    if (this.#unfolded.length > 0) this.#finishUnfolded(id, columns, rows, row);
  }

  #finishUnfolded(id: number, columns: readonly Column[], rows: Rows, row: number): void {
    const table = this.#table;
    this.#unfolded.forEach(({ aggregate, place }, index) => {
      if (aggregate.kind !== 'list') return columns[place]!.set(row, table.get(id, this.#lastOlderField + 1 + index));
      try {
        this.#finishList(id, aggregate, index, columns[place]!, row);
      } catch (error) {
        columns[place]!.set(row, null);
        rows.fail(row, error);
      }
    });
  }

  #finishList(id: number, aggregate: Listing, index: number, out: Column, row: number): void {
    const queues = this.#queues;
    const cells = scratch.column(queues.count(id));
    const times: number[] = [];
    const order: number[] = [];
    passing.clear();
    for (let entry = queues.first(id); entry !== 0; entry = queues.next(id, entry)) {
      const from = this.#readUnfolded(entry, passing);
      const at = times.push(from.number()) - 1;
      for (let cell = 0; cell <= index; cell++) readCell(from, cells, at);
      if (!isNull(cells.kinds[at]!)) order.push(at);
    }
    scratch.columnsLent--;
    aggregate.finish({ cells, times, order: order.sort((a, b) => times[a]! - times[b]!) }, out, row);
  }

  #readUnfolded(address: number, out: Writer): Reader {
    const from = this.#queues.read(address, out);
    this.#own.read(from);
    return from;
  }

  #countValues(id: number, from: Reader, change: 1 | -1): void {
    const table = this.#table;
    const values = this.#values;
    from.number();
    this.#unfolded.forEach(({ aggregate }, index) => {
      readCell(from, this.#cells, index);
      if (aggregate.kind !== 'distinct' || isNull(this.#cells.kinds[index]!)) return;
      writeKey(this.#cells, index, this.keyed.stage.run.locale, values.newKey().count(id).count(index));
      const value = values.find() || values.insert();
      const before = values.get(value, 0);
      values.set(value, 0, before + change);
      if (before + change === 0) values.remove(value);
      if (before !== 0 && before + change !== 0) return;
      const field = this.#lastOlderField + 1 + index;
      table.set(id, field, table.get(id, field) + change);
    });
  }
}

export function finishTotals(
  { folds, partials, places }: Totals,
  columns: readonly Column[],
  rows: Rows,
  row: number,
): void {
  for (let at = 0; at < folds.length; at++) {
    const out = columns[places[at]!]!;
    // `settle` would need a closure for each cell, which costs more than the aggregate.
    try {
      out.set(row, folds[at]!.finish(partials[at]!));
    } catch (error) {
      rows.failCell(row, out, error);
    }
  }
}
