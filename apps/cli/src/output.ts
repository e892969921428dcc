import type { Reporter } from '#clients/files';
import { exactJson, plainText } from '#core/base';

const BAR_WIDTH = 30;
const REDRAW_MS = 100;

/** It is set while a line of progress stands on the terminal. */
let drawnAtMs: number | undefined;

/** Writes over one line of a terminal as work goes on. Anywhere else it shows nothing. */
export function progress(label: string, done: number, unit: string, total?: number): void {
  if (!process.stderr.isTTY || (drawnAtMs !== undefined && performance.now() - drawnAtMs < REDRAW_MS)) return;
  drawnAtMs = performance.now();
  const share = total && Math.min(1, done / total);
  const bar = share ? `[${'#'.repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, '.')}] ${Math.floor(share * 100)}% ` : '';
  process.stderr.write(`\x1b[K${label} ${bar}${done.toLocaleString('en')} ${unit}\r`);
}

export function clearProgress(): void {
  if (drawnAtMs !== undefined) process.stderr.write('\x1b[K');
  drawnAtMs = undefined;
}

export function say(line = ''): void {
  clearProgress();
  console.log(line);
}

/** Prints what a person should know, and a program that reads the output should not get. */
export function sayAside(text: unknown): void {
  clearProgress();
  console.error(text);
}

/** Does the same with one line that may hold outside text. */
export const remark = (text: string): void => sayAside(plainText(text));

export const REPORTER: Reporter = { remark, progress };

type Part = string | false | null | undefined;

/** These leave out the parts that are empty. */
export const lines = (...parts: Part[]): string => parts.filter(Boolean).join('\n');
export const paragraphs = (...parts: Part[]): string => parts.filter(Boolean).join('\n\n');

export const indentedJson = (value: unknown): string => exactJson(value, '  ');

/** JSON leaves DEL and the C1 controls as they are, and a terminal would obey them. */
export const jsonLine = (value: unknown): string =>
  exactJson(value).replace(/\p{Cc}/gu, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

export function cell(value: unknown, maxLength?: number): string {
  if (value === null || value === undefined) return '-';
  return plainText(typeof value === 'string' ? value : exactJson(value), maxLength);
}

export function aligned(rows: readonly string[][]): string {
  const widths: number[] = [];
  for (const row of rows) row.forEach(({ length }, column) => (widths[column] = Math.max(widths[column] ?? 0, length)));
  const padded = (row: string[]) => row.map((text, column) => text.padEnd(widths[column] ?? 0));
  return rows.map((row) => padded(row).join('  ').trimEnd()).join('\n');
}

/** By its title, each column names a member of the row or works out a value. */
export type Columns<Row> = Record<string, keyof Row | ((row: Row) => unknown)>;

export function table<Row>(rows: readonly Row[], whenEmpty: string, columns: Columns<Row>): string {
  if (rows.length === 0) return whenEmpty;
  const cellsOf = (row: Row) =>
    Object.values(columns).map((pick) => cell(typeof pick === 'function' ? pick(row) : row[pick], 300));
  return aligned([Object.keys(columns).map((title) => title.toUpperCase()), ...rows.map(cellsOf)]);
}

/** A list that is as long as its limit may go on. */
export const moreAfter = (rows: readonly { id: number }[], limit: number, flag: string): string | false =>
  rows.length === limit && `There may be more: add ${flag} ${rows.at(-1)?.id}.`;

export const fields = (values: object): string =>
  aligned(Object.entries(values).map(([name, value]) => [`${name}:`, cell(value)]));
