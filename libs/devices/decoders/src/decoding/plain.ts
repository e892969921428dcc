// Reads a bare value, JSON or CSV.
import { isUtf8 } from 'node:buffer';
import { parse } from 'csv-parse/sync';
import { errorText, isJsonObject, parseExact, plainText, plural, type JsonObject } from '#core/base';
import { isNoReading, parseExactEvent } from '#core/scanner';
import { DecodeError } from './reading.js';

export const DELIMITERS = [';', '\t', '|', ','];

const NUMBER = /^([-+]?)(\d*)(?:[.,](\d*))?(e[-+]?\d{1,3})?$/i;
const MAY_BE_THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}$/;

/** Firmware ends its text with a line break, or with the zero of a C string. */
export function textOf(payload: Buffer): string {
  if (!isUtf8(payload)) throw new DecodeError('It is not text. Give the decoder a script for it.');
  const text = payload.toString();
  const end = text.indexOf('\0');
  return (end >= 0 && /^[\0\s]*$/.test(text.slice(end)) ? text.slice(0, end) : text).trim();
}

/** Gives a number with all its digits, null for a word such as `nan`, and otherwise the text. */
export function valueOf(text: string): unknown {
  if (text === '' || isNoReading(text)) return null;
  const [found, sign, whole = '', decimals = '', exponent = ''] = NUMBER.exec(text.replace('−', '-')) ?? [];
  if (!found || whole + decimals === '') return text;
  if (MAY_BE_THOUSANDS.test(text)) throw new DecodeError(`In "${text}" the comma may mark decimals or thousands.`);
  return parseExact(
    `${sign === '-' ? sign : ''}${whole.replace(/^0+/, '') || 0}${decimals && `.${decimals}`}${exponent}`,
  );
}

export const looksLikeJson = (text: string): boolean => /^[[{]/.test(text);

/** An array holds an event for each element. */
export function objectsIn(payload: Buffer, maxJsonDepth: number): JsonObject[] {
  try {
    const values = [parseExactEvent(payload, maxJsonDepth)].flat();
    if (values.every(isJsonObject)) return values;
  } catch (error) {
    throw new DecodeError(errorText(error));
  }
  throw new DecodeError('Expected a JSON object, or an array of them.');
}

/** Numbers and words have a field each, so that a column has one type. */
export function bareFields(text: string, field: string | undefined): JsonObject {
  const value = valueOf(text.replace(/^"(.*)"$/s, '$1'));
  if (field === undefined) return typeof value === 'string' ? { text: value } : { value };
  return { [field]: /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : value };
}

export function cellsOf(text: string, delimiter: string): string[][] {
  try {
    // The parser would trim a tab even where it is the delimiter.
    const options = {
      delimiter,
      trim: delimiter !== '\t',
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
    };
    return parse(text, options).map((cells) => cells.map((cell) => cell.trim()));
  } catch (error) {
    throw new DecodeError(errorText(error));
  }
}

/** The delimiter is the first that gives each line so many cells. */
function linesOf(text: string, columns: number): string[][] {
  const withoutLastMark = (cells: string[]) =>
    cells.length > columns && cells.at(-1) === '' ? cells.slice(0, -1) : cells;
  let firstFault: string | undefined;
  for (const delimiter of DELIMITERS.filter((each) => each === ',' || text.includes(each))) {
    try {
      const lines = cellsOf(text, delimiter).map(withoutLastMark);
      const unfit = lines.find(({ length }) => length !== columns);
      if (!unfit) return lines;
      const counts = `${plural(unfit.length, 'cell')}, and the decoder ${plural(columns, 'column')}`;
      firstFault ??= `The line "${plainText(unfit.join(), 80)}" has ${counts}.`;
    } catch (error) {
      firstFault ??= errorText(error);
    }
  }
  throw new DecodeError(firstFault);
}

/** Each line is an event. A line that repeats the columns' names is none. `texts` are columns that are never numbers. */
export function csvRows(text: string, columns: readonly string[], texts: readonly string[]): JsonObject[] {
  const rows = linesOf(text, columns.length);
  const isHeader = (cells: string[]) =>
    cells.every((cell, index) => !columns[index] || cell.toLowerCase() === columns[index].toLowerCase());
  const entryOf = (name: string, cell = '') => [name, texts.includes(name) ? cell : valueOf(cell)] as const;
  return rows
    .filter((cells) => !isHeader(cells))
    .map((cells) => Object.fromEntries(columns.flatMap((name, index) => (name ? [entryOf(name, cells[index])] : []))));
}
