import { ExactNumber, plainText } from '#core/base';
import { meansNoValue } from '../placeholders.js';
import { describeExample } from '../member-profile.js';
import { truthOf } from './cell-kinds.js';
import { profileColumns, type ColumnKind, type CsvColumn } from './column-profile.js';
import { settling, type Convention } from './convention.js';
import type { CsvRow } from './csv-records.js';
import { CsvTable, surplusIn } from './csv-table.js';
import { unreadable, type EventFile, type FileEvent, type FileEvents, type Reading } from './event-file.js';
import { dateConvention, numberConvention } from './file-conventions.js';

/** This is a cell as JSON would hold it. */
export type CsvValue = string | boolean | ExactNumber | null;

/**
 * For a reader with no definition. Each event's value has a `CsvValue` for each name, of the kind that its whole
 * column shows. Columns that are not to be typed stay as they are written, and `settle` has the last word on the others.
 */
export async function csvValues(
  file: EventFile,
  reading: Reading,
  isTyped: (name: string) => boolean,
  settle: (columns: CsvColumn[]) => CsvColumn[],
): Promise<{ names: readonly string[]; events: FileEvents }> {
  const table = await CsvTable.open(file, reading);
  const { names } = table;
  const repeated = names.find((name, column) => names.indexOf(name) < column);
  if (repeated) throw unreadable(`The header at line ${table.header.line} names "${plainText(repeated, 80)}" twice.`);
  const columns = settle(await profileColumns(table, isTyped));
  for (const column of columns) {
    const remark = remarkOn(column);
    if (remark) reading.note(`"${plainText(column.name, 80)}" ${remark}`);
  }
  const kinds = columns.map(({ kind }) => kind);
  return { names, events: new CellReader(table, kinds, reading).events() };
}

function remarkOn({ misfit, nonNumber }: CsvColumn): string | undefined {
  if (misfit) return `has ${describeExample(misfit)}, which stays text among values of another type.`;
  return nonNumber && `has ${describeExample(nonNumber)}, so all its cells are text.`;
}

class CellReader {
  /** These are listed by column. */
  readonly #conventions: readonly (Convention<string> | undefined)[];

  constructor(
    private readonly table: CsvTable,
    private readonly kinds: readonly ColumnKind[],
    reading: Reading,
  ) {
    const number = numberConvention(reading, table.header.delimiter);
    const dates = dateConvention(reading);
    const byKind = { number, day: dates, local: dates, time: dates, truth: undefined, text: undefined };
    this.#conventions = kinds.map((kind) => byKind[kind]);
  }

  async *events(): FileEvents {
    for await (const rows of this.table.rows())
      yield await settling(
        rows,
        (row) => this.#eventOf(row),
        (convention) => this.#search(convention),
      );
  }

  #eventOf(row: CsvRow): FileEvent {
    const { line, cells } = row;
    if (cells.length > this.kinds.length) return surplusIn(row, this.kinds.length);
    return { line, value: this.kinds.map((_, column) => this.#valueOf(cells[column] ?? '', column, line)) };
  }

  #valueOf(cell: string, column: number, line: number): CsvValue {
    const kind = this.kinds[column];
    if (kind === 'text') return cell === '' ? null : cell;
    if (meansNoValue(cell)) return null;
    if (kind === 'truth') return truthOf(cell) ?? cell;
    const spelt = this.#conventions[column]?.read(cell, line);
    return spelt === undefined ? cell : kind === 'number' ? new ExactNumber(spelt) : spelt;
  }

  async #search(convention: Convention<string>): Promise<void> {
    for await (const rows of this.table.rows()) {
      for (const { cells } of rows)
        for (const [column, cell] of cells.entries())
          if (this.#conventions[column] === convention) convention.learnFrom(cell);
      if (convention.isSettled) break;
    }
    convention.endSearch();
  }
}
