import type { Example } from '../member-profile.js';
import { kindOf, type CellKind } from './cell-kinds.js';
import type { CsvTable } from './csv-table.js';

export type ColumnKind = 'number' | 'truth' | 'day' | 'local' | 'time' | 'text';

/** This is what a column of CSV holds, and the first cell of each sort that its user should hear of. */
interface Profile {
  readonly kind: ColumnKind;
  readonly hasValues: boolean;
  /** This cell is not of the column's kind. */
  readonly misfit?: Example;
  /** This cell says that there is no value. */
  readonly blank?: Example;
  /** This cell is a number only as accountants or typesetters write one. */
  readonly oddNumber?: Example;
  /** This cell, alone or with its like, keeps the column text. */
  readonly nonNumber?: Example;
  /** This cell looks like a number, though the column is text. */
  readonly numeral?: Example;
  /** A column of numbers and words is text, but a reader that knows better may take it so. */
  readonly asNumbers?: Profile;
}

export interface CsvColumn extends Profile {
  readonly name: string;
}

const NUMBERS: readonly CellKind[] = ['whole', 'measure'];
const FAMILIES: readonly (readonly CellKind[])[] = [NUMBERS, ['day', 'local', 'time'], ['truth']];
const ODD_NUMBER = /[\s()]|-$/;

class Profiler {
  readonly #tallies = new Map<CellKind, { count: number; readonly first: Example }>();
  #oddNumber: Example | undefined;

  add(cell: string, line: number): void {
    if (cell === '') return;
    const kind = kindOf(cell);
    const tally = this.#tallies.get(kind);
    if (tally) tally.count++;
    else this.#tallies.set(kind, { count: 1, first: { value: cell, line } });
    if (NUMBERS.includes(kind) && ODD_NUMBER.test(cell)) this.#oddNumber ??= { value: cell, line };
  }

  finish(): Profile {
    const family = FAMILIES.reduce((most, other) => (this.#count(other) > this.#count(most) ? other : most));
    const others = this.#kindsBeside(family);
    const numeral = this.#first([...NUMBERS, 'code', 'quantity']);
    if (this.#count(family) === 0) {
      const nonNumber = others.includes('text') ? undefined : this.#first([...others, 'error']);
      return { kind: 'text', hasValues: others.length > 0 || this.#tallies.has('error'), nonNumber, numeral };
    }
    if (this.#outweighs(family, others)) return this.#typed(family);
    const asNumbers = family === NUMBERS && !others.includes('code') ? this.#typed(NUMBERS) : undefined;
    return { kind: 'text', hasValues: true, nonNumber: this.#first(others), numeral, asNumbers };
  }

  #typed(family: readonly CellKind[]): Profile {
    const misfit = this.#first(['error', ...this.#kindsBeside(family)]);
    const profile = { hasValues: true, misfit, blank: this.#first(['blank']) };
    if (family === NUMBERS) return { ...profile, kind: 'number', oddNumber: this.#oddNumber };
    const [only, another] = family.filter((kind) => this.#tallies.has(kind));
    return { ...profile, kind: another ? 'local' : (only as ColumnKind) };
  }

  /** A word among readings or times is a slip. Among whole numbers it may be one more id, as in 101, 102, Lobby. */
  #outweighs(family: readonly CellKind[], others: readonly CellKind[]): boolean {
    if (others.length === 0) return true;
    if (others.includes('code') || this.#count(others) > this.#count(family)) return false;
    return family.includes('day') || (family === NUMBERS && this.#tallies.has('measure'));
  }

  #kindsBeside(family: readonly CellKind[]): CellKind[] {
    return [...this.#tallies.keys()].filter((kind) => kind !== 'blank' && kind !== 'error' && !family.includes(kind));
  }

  #count(kinds: readonly CellKind[]): number {
    return kinds.reduce((sum, kind) => sum + (this.#tallies.get(kind)?.count ?? 0), 0);
  }

  #first(kinds: readonly CellKind[]): Example | undefined {
    return [...this.#tallies].find(([kind]) => kinds.includes(kind))?.[1].first;
  }
}

/** Reads the whole table. A column that is not wanted is taken for text. */
export async function profileColumns(
  table: CsvTable,
  isWanted: (name: string) => boolean = () => true,
): Promise<CsvColumn[]> {
  const profilers = table.names.map((name) => (isWanted(name) ? new Profiler() : undefined));
  for await (const rows of table.rows()) {
    for (const { line, cells } of rows) {
      // The cells of a row that is too long are not in their columns.
      if (cells.length <= profilers.length)
        for (const [column, cell] of cells.entries()) profilers[column]?.add(cell, line);
    }
  }
  return table.names.map((name, at) => ({ name, kind: 'text', hasValues: false, ...profilers[at]?.finish() }));
}
