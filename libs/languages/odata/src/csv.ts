import { cellJson, exactCells, scalarText } from './cells.js';
import type { Field } from './model.js';
import type { Cells } from './plan.js';
import type { ZonedTimes } from './zoned-times.js';

/**
 * A spreadsheet runs a cell that begins with one of these signs. Where the list separator is a semicolon or a tab,
 * it begins a cell after each of those and after a line break, quotes or not.
 */
const FORMULA = /^(?=[\t\r]|[\s"]*[=+\-@＝＋－＠])|(?<=[;\t\r\n])(?="*[=+\-@＝＋－＠])/g;

const PLAIN_TEXT = /^\w[^"\t\r\n;]*$/;

const textCell = (text: string) =>
  `"${PLAIN_TEXT.test(text) ? text : text.replace(FORMULA, "'").replaceAll('"', '""')}"`;

/** pandas takes a column's format from its first time, and fails on any other. */
function withMicroseconds(time: string): string {
  const point = time.indexOf('.');
  return point < 0 ? `${time.slice(0, -1)}.000000Z` : `${time.slice(0, -1).padEnd(point + 7, '0')}Z`;
}

/** The byte order mark makes Excel read UTF-8. No name needs quotes. */
export const csvHeader = (fields: readonly Field[]): string => `\ufeff${fields.map(({ name }) => name).join(',')}\r\n`;

export function csvRowWriter(fields: readonly Field[], zone?: ZonedTimes): (row: Cells) => string {
  const columns = fields.map((field, index) => ({
    index,
    separator: index === 0 ? '' : ',',
    write: cellWriter(field, zone),
  }));
  return (row) => {
    const cells = exactCells(row, fields);
    let line = '';
    for (const { index, separator, write } of columns) {
      const cell = cells[index] ?? null;
      line += cell === null ? separator : separator + write(cell);
    }
    return `${line}\r\n`;
  };
}

function cellWriter(field: Field, zone: ZonedTimes | undefined): (cell: string) => string {
  if (field.array) return (cell) => textCell(cellJson(field, cell, { quotesLongNumbers: false, isTyped: false, zone }));
  if (field.dataType === 'String') return textCell;
  if (field.dataType !== 'DateTime') return (cell) => scalarText(field, cell);
  return (cell) => {
    const time = withMicroseconds(scalarText(field, cell));
    return zone?.spell(time) ?? time;
  };
}
