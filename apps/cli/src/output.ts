import { exactJson, plainText } from '#core/base';
import type { CommonOptions } from './define.js';

export const say = (line = ''): void => console.log(line);

/** Prints the value as JSON if that was asked for, and otherwise as `describe` words it. */
export function show<Value>({ json }: CommonOptions, value: Value, describe: (value: Value) => string): void {
  say(json ? exactJson(value, '  ') : describe(value));
}

export function cell(value: unknown, maxLength?: number): string {
  if (value === null || value === undefined) return '-';
  return plainText(typeof value === 'string' ? value : exactJson(value), maxLength);
}

/** JSON leaves DEL and the C1 controls as they are, and a terminal would obey them. */
export const jsonLine = (value: unknown): string =>
  exactJson(value).replace(/\p{Cc}/gu, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

/** For what a person should know, and a program that reads the output should not get. */
export const remark = (text: string): void => console.error(plainText(text));

export function aligned(rows: readonly string[][]): string {
  const widths = rows[0]!.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column]!.length), 0));
  return rows
    .map((row) =>
      row
        .map((text, column) => text.padEnd(widths[column]!))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export function table<Row>(
  rows: readonly Row[],
  whenEmpty: string,
  columns: Record<string, (row: Row) => unknown>,
): string {
  if (rows.length === 0) return whenEmpty;
  const cells = rows.map((row) => Object.values(columns).map((pick) => cell(pick(row), 300)));
  return aligned([Object.keys(columns).map((title) => title.toUpperCase()), ...cells]);
}

export const fields = (values: Record<string, unknown>): string =>
  aligned(Object.entries(values).map(([name, value]) => [`${name}:`, cell(value)]));

/** One word for a POSIX shell. */
export const shellWord = (text: string): string =>
  /^[\w./:=@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
