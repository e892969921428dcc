import { lastOf, plainText } from '#core/base';
import { findHeader, HEAD_LINES, type CsvHeader } from './csv-header.js';
import { csvRecords, headOf, type CsvRow } from './csv-records.js';
import { unreadable, type EventFile, type FileEvent, type Reading } from './event-file.js';

/** So many are held back, since they may be totals and footers. */
const LAST_ROWS = 6;
const RULE_OR_FENCE = /^(```|[-=_:]*$)/;
const TOTAL = /^((grand |sub)?totals?|sum|summe|gesamt|totaal|totale|итого|合計|合计):?$/i;
const UNIT =
  /^(-|[[(].*[\])]|\D{0,8}[°%µ²³/]\D{0,8}|[kmMGc]?(m|g|s|V|A|W|Wh|Pa|Hz|bar|K|C|F|l|N|J)|h|min|rpm|ppm|lx|dB|pcs|EUR|USD)$/;

/** Gives the fault of a row with more cells than the header. */
export const surplusIn = ({ line, cells }: CsvRow, columns: number): FileEvent => ({
  line,
  value: JSON.stringify(cells),
  fault: `The row has ${cells.length} cells, and the header ${columns}. Quote a value that holds the delimiter.`,
});

/** This is the table in a CSV file, without what people and programs put around it. */
export class CsvTable {
  static async open(file: EventFile, reading: Reading, isKnown?: (name: string) => boolean): Promise<CsvTable> {
    const head = await headOf(file, reading);
    if (head.trim() === '') throw unreadable('The file is empty.');
    const header = await findHeader(head, reading.delimiter, isKnown);
    if (!header) {
      throw unreadable(
        `None of the first ${HEAD_LINES} lines is a header${isKnown ? ' that names a property of the definition' : ''}.`,
        `The file begins: ${plainText(head.trim().replace(/[\r\n].*/s, ''), 80)}`,
      );
    }
    if (header.line > 1) reading.note(`The header is at line ${header.line}. The lines above it are not events.`);
    return new CsvTable(file, reading, header);
  }

  private constructor(
    private readonly file: EventFile,
    private readonly reading: Reading,
    readonly header: CsvHeader,
  ) {}

  /** A column with no name is known by its place. */
  get names(): string[] {
    return this.header.names.map((name, index) => name || `Column ${index + 1}`);
  }

  async *rows(): AsyncGenerator<CsvRow[]> {
    let held: CsvRow[] = [];
    let isFirst = true;
    for await (const records of csvRecords(this.file, this.reading, this.header)) {
      held = held.concat(records.filter((row) => !this.#isDecoration(row)));
      const [first, second] = held;
      if (!first || !second) continue;
      if (isFirst && this.#isUnitsRow(first, second)) {
        this.reading.note(`Line ${first.line} holds units.`);
        held.shift();
      }
      isFirst = false;
      yield held.splice(0, held.length - LAST_ROWS);
    }
    // Where every row has one cell, that marks no footer.
    const hasFullRows = held.some(({ cells }) => cells.length > 1);
    while (held.length > 0 && this.#isFooter(lastOf(held), hasFullRows)) held.pop();
    yield held;
  }

  /** Tells empty rows, rules, and the header, which files that were joined have more than once. */
  #isDecoration({ cells }: CsvRow): boolean {
    const { names } = this.header;
    if (cells.length === names.length && cells.every((cell, column) => cell === names[column])) return true;
    return (
      cells.every((cell) => RULE_OR_FENCE.test(cell)) && !cells.some((cell) => cell.length === 1 || cell.length === 2)
    );
  }

  #isUnitsRow({ cells }: CsvRow, next: CsvRow): boolean {
    return cells.every(
      (cell, column) =>
        cell === '' || (UNIT.test(cell) && !/\d\)$/.test(cell) && /^\W?\d/.test(next.cells[column] ?? '')),
    );
  }

  #isFooter({ line, cells }: CsvRow, hasFullRows: boolean): boolean {
    const label = cells.find(Boolean) ?? '';
    const isRemark = hasFullRows && cells.length === 1 && /\p{L}\S*\s+\S/u.test(label);
    if (!TOTAL.test(label) && !isRemark) return false;
    if (this.reading.totalRow) return this.reading.totalRow === 'skip';
    throw unreadable(
      `Line ${line} is named "${plainText(label, 40)}", so it may be ${isRemark ? 'a footer' : 'the totals'} and not an event.`,
      'Give totalRow as "skip" or "keep".',
      'totalRow',
    );
  }
}
