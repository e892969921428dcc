import type { Zone } from '#core/base';
import { cellJson, exactCells, inZone, scalarText } from './cells.js';
import type { Field } from './model.js';
import type { Cells } from './plan.js';

/**
 * A spreadsheet runs a cell that begins with one of these signs. Where the list separator is a semicolon or a tab,
 * it begins a cell after each of those and after a line break, quotes or not.
 */
const FORMULA = /^(?=[\t\r]|[\s"]*[=+\-@＝＋－＠])|(?<=[;\t\r\n])(?="*[=+\-@＝＋－＠])/g;

const textCell = (text: string) => `"${text.replace(FORMULA, "'").replaceAll('"', '""')}"`;

/** pandas takes a column's format from its first time, and fails on any other. */
function withMicroseconds(time: string): string {
  const [seconds, fraction = ''] = time.slice(0, -1).split('.');
  return `${seconds}.${fraction.padEnd(6, '0')}Z`;
}

/** The byte order mark makes Excel read UTF-8. No name needs quotes. */
export const csvHeader = (fields: readonly Field[]): string => `\ufeff${fields.map(({ name }) => name).join(',')}\r\n`;

export function csvRow(row: Cells, fields: readonly Field[], zone?: Zone): string {
  const cells = exactCells(row, fields);
  const texts = fields.map((field, index) => {
    const cell = cells[index] ?? null;
    if (cell === null) return '';
    if (field.array) return textCell(cellJson(field, cell, { quotesLongNumbers: false, isTyped: false, zone }));
    if (field.dataType === 'DateTime') return inZone(withMicroseconds(scalarText(field, cell)), zone);
    return field.dataType === 'String' ? textCell(cell) : scalarText(field, cell);
  });
  return `${texts.join(',')}\r\n`;
}
