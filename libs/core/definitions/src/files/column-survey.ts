import type { Example } from '../sighting.js';
import { kindOf, type CellKind } from './cell-kinds.js';
import type { CsvTable } from './csv-table.js';

export type ColumnKind = 'number' | 'truth' | 'day' | 'local' | 'time' | 'text';

/** What a column of CSV holds, and the first cell of each sort that its user should hear of. */
export interface ColumnVerdict {
  readonly kind: ColumnKind;
  /** It is not of the column's kind. */
  readonly misfit?: Example;
  /** It says that there is no value. */
  readonly blank?: Example;
  /** It alone, or with its like, keeps the column text. */
  readonly spoiler?: Example;
  /** It is a number only as accountants or typesetters write one. */
  readonly oddity?: Example;
  readonly hasValues: boolean;
}

const FAMILIES: readonly (readonly CellKind[])[] = [['whole', 'measure'], ['day', 'local', 'time'], ['truth']];
const ODD_NUMBER = /[\s()]|-$/;

class ColumnSurvey {
  readonly #tallies = new Map<CellKind, { count: number; readonly first: Example }>();
  #oddity: Example | undefined;

  add(cell: string, line: number): void {
    if (cell === '') return;
    const kind = kindOf(cell);
    const tally = this.#tallies.get(kind);
    if (tally) tally.count++;
    else this.#tallies.set(kind, { count: 1, first: { value: cell, line } });
    if ((kind === 'whole' || kind === 'measure') && ODD_NUMBER.test(cell)) this.#oddity ??= { value: cell, line };
  }

  verdict(): ColumnVerdict {
    const kinds = [...this.#tallies.keys()].filter((kind) => kind !== 'blank' && kind !== 'error');
    const family = FAMILIES.reduce((most, other) => (this.#count(other) > this.#count(most) ? other : most));
    const others = kinds.filter((kind) => !family.includes(kind));
    const hasValues = kinds.length > 0 || this.#tallies.has('error');
    if (this.#count(family) === 0) {
      const mayPassForNumbers = others.every((kind) => kind !== 'text');
      return { kind: 'text', hasValues, spoiler: mayPassForNumbers ? this.#first([...others, 'error']) : undefined };
    }
    if (!this.#outweighs(family, others)) return { kind: 'text', hasValues, spoiler: this.#first(others) };
    const [misfit, blank] = [this.#first(['error', ...others]), this.#first(['blank'])];
    const kind = this.#kindOf(family);
    return { kind, hasValues, misfit, blank, oddity: kind === 'number' ? this.#oddity : undefined };
  }

  /** A word among readings or times is a slip. Among whole numbers it may be one more id, as in 101, 102, Lobby. */
  #outweighs(family: readonly CellKind[], others: readonly CellKind[]): boolean {
    if (others.length === 0) return true;
    if (others.includes('code') || this.#count(others) > this.#count(family)) return false;
    return family.includes('day') || (family.includes('measure') && this.#tallies.has('measure'));
  }

  #kindOf(family: readonly CellKind[]): ColumnKind {
    if (family.includes('whole')) return 'number';
    const [only, another] = family.filter((kind) => this.#tallies.has(kind));
    return another ? 'local' : (only as ColumnKind);
  }

  #count(kinds: readonly CellKind[]): number {
    return kinds.reduce((sum, kind) => sum + (this.#tallies.get(kind)?.count ?? 0), 0);
  }

  #first(kinds: readonly CellKind[]): Example | undefined {
    return [...this.#tallies].find(([kind]) => kinds.includes(kind))?.[1].first;
  }
}

/** Reads the whole table. A column that is not wanted is taken for text. */
export async function surveyColumns(
  table: CsvTable,
  isWanted: (name: string) => boolean = () => true,
): Promise<ColumnVerdict[]> {
  const surveys = table.names.map((name) => (isWanted(name) ? new ColumnSurvey() : undefined));
  for await (const rows of table.rows()) {
    for (const { line, cells } of rows) {
      // The cells of a row that is too long are not in their columns.
      if (cells.length <= surveys.length)
        for (const [column, cell] of cells.entries()) surveys[column]?.add(cell, line);
    }
  }
  return surveys.map((survey) => survey?.verdict() ?? { kind: 'text', hasValues: false });
}
