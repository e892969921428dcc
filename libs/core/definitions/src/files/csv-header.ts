import type { Options } from 'csv-parse';
import { groupBy, itemAt } from '#core/base';

export interface CsvHeader {
  readonly delimiter: string;
  /** The empty ones at the end are left out. */
  readonly names: readonly string[];
  /** Lines are counted from 1. */
  readonly line: number;
  /** This is where that line begins in the text. */
  readonly at: number;
}

const DELIMITERS = [',', ';', '\t', '|'];
/** A table of one column has no delimiter, so its commas belong to its values. */
export const NO_DELIMITER = '\x1f';
export const HEAD_LINES = 40;

export const CSV_OPTIONS: Options = {
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  trim: true,
};

export const withoutTrailingEmpties = (cells: string[]): string[] => cells.slice(0, cells.findLastIndex(Boolean) + 1);

/**
 * Finds the row of column names among title and export rows, and with it the delimiter.
 * It is the row with the most known names or, if none are known, the widest one that holds no values.
 */
export async function findHeader(
  head: string,
  delimiter?: string,
  isKnown?: (name: string) => boolean,
): Promise<CsvHeader | undefined> {
  // Every service loads this library, and few ever read CSV.
  const { parse } = await import('csv-parse/sync');
  const firstRow = (text: string, delimiter: string) => {
    try {
      return withoutTrailingEmpties(parse(text, { ...CSV_OPTIONS, delimiter, to: 1 })[0] ?? []);
    } catch {
      return [];
    }
  };
  const starts = [0, ...[...head.matchAll(/\r\n|\n|\r/g)].map(({ index, 0: ending }) => index + ending.length)];
  const text = head.slice(0, starts[HEAD_LINES]);
  const stated = delimiter ?? /^sep=(.)[\r\n]/i.exec(text)?.[1];
  const tables = (stated ? [stated] : DELIMITERS).map((delimiter) =>
    starts
      .slice(0, HEAD_LINES)
      .map((at, index) => ({ delimiter, at, line: index + 1, names: firstRow(text.slice(at), delimiter) })),
  );
  const header = isKnown
    ? best(tables.flat(), ({ names }) => new Set(names.filter(isKnown)).size)
    : best(best(tables, regularity) ?? itemAt(tables, 0), ({ names }) =>
        names.some(isValue) ? 0 : names.filter(Boolean).length,
      );
  return header?.names.length === 1 && !stated ? { ...header, delimiter: NO_DELIMITER } : header;
}

const isValue = (cell: string) => /^(```|#|sep=)/.test(cell) || (/\d/.test(cell) && !/[^\p{P}\p{Z}\dTZ+]/u.test(cell));

/** Tells how many rows have the most common number of cells, if that is several. */
function regularity(rows: readonly CsvHeader[]): number {
  const widths = groupBy(
    rows.filter(({ names }) => names.length > 1),
    ({ names }) => names.length,
  );
  const hasNames = (alike: CsvHeader[]) => alike.some(({ names }) => !names.some(isValue));
  return Math.max(0, ...[...widths].map(([width, alike]) => (hasNames(alike) ? alike.length * width : 0)));
}

/** Gives the first with the highest score, if that is above 0. */
function best<Item>(items: readonly Item[], scoreOf: (item: Item) => number): Item | undefined {
  const scores = items.map(scoreOf);
  return items[scores.indexOf(Math.max(1, ...scores))];
}
